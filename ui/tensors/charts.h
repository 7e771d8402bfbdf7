#pragma once

#include "core/analysis/tensors/tensor_view.h"

#include <QWidget>

namespace netwright {

class Histogram : public QWidget {
    Q_OBJECT

public:
    void setStatistics(TensorStatistics statistics);
    /// What lies outside is shown as clipped.
    void setClippedRange(std::optional<std::pair<double, double>> range) { m_range = range; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    TensorStatistics m_statistics;
    std::optional<std::pair<double, double>> m_range;
};

/// Blue below zero and red above it.
class HeatMap : public QWidget {
    Q_OBJECT

public:
    void setSample(const TensorGrid& grid, TensorGrid::Sample sample);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    std::optional<TensorGrid> m_grid;
    TensorGrid::Sample m_sample;
    double m_reach = 0;
};

} // namespace netwright

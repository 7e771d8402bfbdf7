#pragma once

#include "core/debug/stream.h"

#include <QWidget>

namespace netwright {

/// Two lines over a row of positions, such as a value's range over its iterations, with a cursor that a click moves.
/// A position that is not finite has a red bar.
class SeriesPlot : public QWidget {
    Q_OBJECT

public:
    SeriesPlot();

    /// Each line is named beside its highest or lowest figure.
    void setSeries(std::vector<Extent> series, const QString& upperName, const QString& lowerName);
    void setCurrent(int position);

Q_SIGNALS:
    void chosen(int position);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QRectF area() const;
    double xOf(std::size_t position) const;

    std::vector<Extent> m_series;
    QString m_upperName;
    QString m_lowerName;
    int m_current = -1;
};

} // namespace netwright

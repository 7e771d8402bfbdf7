#pragma once

#include "ui/debug/values_page.h"
#include "ui/tensors/series_plot.h"

#include <QLabel>
#include <QSlider>

namespace netwright {

/// A caption, a plot of one value's range, and a slider under it.
class TimeSlider : public QWidget {
    Q_OBJECT

public:
    explicit TimeSlider(const QString& name);

    /// `series` may be empty, or shorter than `count`.
    void present(const QString& caption, int count, int current, std::vector<Extent> series);

Q_SIGNALS:
    void chosen(int position);

private:
    QLabel* m_caption;
    SeriesPlot* m_plot = new SeriesPlot;
    QSlider* m_slider = new QSlider(Qt::Horizontal);
};

/// Each hides its slider if there is only one time to choose from.
void presentSteps(TimeSlider& slider, const Document* document, const Subject& subject);
void presentPlaces(TimeSlider& slider, const Document* document, const Subject& subject);

} // namespace netwright

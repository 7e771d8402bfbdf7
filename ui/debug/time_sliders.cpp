#include "ui/debug/time_sliders.h"

#include "ui/debug/debugger.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QVBoxLayout>

namespace netwright {
namespace {

/// "Iteration 37 of 50", with the calls and the iterations around it.
std::string captionOf(const Trace& trace, PlaceView place) {
    const Model& model = trace.version->model;
    Addresses addresses(model);
    std::vector<std::string> parts;
    for (std::size_t depth = 0; depth < place.size(); ++depth) {
        const Level& level = place[depth];
        if (const std::string& name = model.node(level.node).name; level.isCall)
            parts.push_back("Call " + (name.empty() ? addresses.of(level.node) : name));
        if (level.iteration < 0)
            continue;
        Place end(std::from_range, place.first(depth + 1));
        end.back().iteration = INT64_MAX;
        const Place& last = std::prev(trace.inside.visits.lower_bound(end))->first;
        parts.push_back(text("Iteration {} of {}", grouped(level.iteration + 1), grouped(last[depth].iteration + 1)));
    }
    return joined(parts, " › ");
}

} // namespace

TimeSlider::TimeSlider(const QString& name) : m_caption(makeLabel({}, "heading")) {
    setProperty("role", "panel");
    setAttribute(Qt::WA_StyledBackground);
    m_caption->setObjectName(name + "Caption");
    m_plot->setAccessibleName("Range by " + name.toLower());
    m_slider->setAccessibleName(name);
    m_slider->setPageStep(1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 8, 12, 6);
    layout->setSpacing(2);
    layout->addWidget(m_caption);
    layout->addWidget(m_plot);
    layout->addWidget(m_slider);
    connect(m_plot, &SeriesPlot::chosen, m_slider, &QSlider::setValue);
    connect(m_slider, &QSlider::valueChanged, m_plot, &SeriesPlot::setCurrent);
    connect(m_slider, &QSlider::valueChanged, this, &TimeSlider::chosen);
    hide();
}

void TimeSlider::present(const QString& caption, int count, int current, std::vector<Extent> series) {
    m_caption->setText(caption);
    m_plot->setVisible(!series.empty());
    series.resize(series.empty() ? 0 : count);
    m_plot->setSeries(std::move(series), "highest", "lowest");
    const QSignalBlocker quiet(m_slider);
    m_slider->setRange(0, count - 1);
    if (current >= 0 && !m_slider->isSliderDown())
        m_slider->setValue(current);
    m_plot->setCurrent(m_slider->value());
    show();
}

void presentSteps(TimeSlider& slider, const Document* document, const Subject& subject) {
    if (!document || !document->debugger().trace() || document->debugger().extents().empty())
        return slider.hide();
    Debugger& debugger = document->debugger();
    std::vector<Extent> series;
    for (const std::vector<Extent>& step : debugger.extents())
        if (subject.value.index < step.size())
            series.push_back(step[subject.value.index]);
    const std::int64_t count = debugger.inputs().steps.count;
    // While another step is on its way, the handle stays where the user has put it.
    slider.present(toQt(text("Step {} of {}", grouped(debugger.step() + 1), grouped(count))), static_cast<int>(count),
                   debugger.job().isRunning() ? -1 : static_cast<int>(debugger.step()), std::move(series));
}

void presentPlaces(TimeSlider& slider, const Document* document, const Subject& subject) {
    const TracePtr trace = document ? document->debugger().trace() : nullptr;
    if (!trace)
        return slider.hide();
    const ChosenPlace& chosen = document->debugger().chosen();
    const GraphId graph = graphOf(*document, subject);
    const std::span<const PlaceView> places = chosen.placesOf(graph);
    if (places.size() < 2)
        return slider.hide();
    std::vector<Extent> series;
    for (const PlaceView place : subject.value ? places : places.first(0))
        series.push_back(Extent::of(trace->summaryAt(subject.value, place)));
    const std::int64_t times = trace->inside.timesEntered.at(graph);
    const std::string skipped =
        times > std::ssize(places) ? text(" ({} of {} kept)", grouped(std::ssize(places)), grouped(times)) : "";
    slider.present(toLine(captionOf(*trace, chosen.placeIn(graph)) + skipped), static_cast<int>(places.size()),
                   chosen.positionIn(graph), std::move(series));
}

} // namespace netwright

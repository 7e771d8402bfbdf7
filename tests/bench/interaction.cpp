#include "core/edits/catalogue.h"
#include "core/formats/open.h"
#include "core/layout/diagram.h"
#include "tests/bench/bench.h"
#include "ui/canvas/canvas.h"
#include "ui/document/layout_workers.h"

#include <QElapsedTimer>

namespace netwright::bench {
namespace {

double lap(QElapsedTimer& timer) {
    const auto seconds = static_cast<double>(timer.nsecsElapsed()) / 1e9;
    timer.start();
    return seconds;
}

} // namespace

FrameTimes slowFrames(const Path& model) {
    const VersionPtr version = makeVersion(openModel(model));
    Layouter layouter(LayoutWorkers{});
    const auto scene =
        std::make_shared<const Scene>(drawGraph(*version, version->model.root, {.grouped = false}, layouter));
    Canvas canvas;
    canvas.resize(1920, 1080);
    canvas.setScene(scene);
    QImage frame(canvas.size(), QImage::Format_RGB32);
    const auto timeFrame = [&](const Viewport& viewport) {
        canvas.setViewport(viewport);
        QElapsedTimer timer;
        timer.start();
        canvas.render(&frame);
        return lap(timer);
    };
    const auto slowOf = [](std::vector<double> times) {
        std::ranges::sort(times);
        return times[times.size() * 95 / 100];
    };
    FrameTimes worst;
    for (const double zoom :
         {2.0, 1.0, 0.6, 0.4, 0.25, 0.1, 0.05, 0.01, Viewport::zoomToFit(scene->bounds(), canvas.size())}) {
        std::vector<double> whole;
        std::vector<double> panned;
        constexpr std::size_t places = 50;
        for (std::size_t place = 0; place < places; ++place) {
            Viewport viewport{.zoom = zoom};
            viewport.pin(toQt(scene->boxes()[scene->boxes().size() * place / places].rect.centre()), {960, 540});
            canvas.setOverlay({});
            whole.push_back(timeFrame(viewport));
            for (int step = 0; step < 8; ++step) {
                viewport.origin += QPointF(12, 40) / zoom;
                panned.push_back(timeFrame(viewport));
            }
        }
        worst = {std::max(worst.panned, slowOf(panned)), std::max(worst.whole, slowOf(whole))};
    }
    return worst;
}

EditTimes timeAnEdit(const Path& model, bool flat) {
    const ViewOptions options{.grouped = flat ? std::optional(false) : std::nullopt};
    Layouter layouter(LayoutWorkers{});
    QElapsedTimer timer;
    timer.start();
    const VersionPtr first = makeVersion(openModel(model));
    drawGraph(*first, first->model.root, options, layouter);
    const double firstDrawing = lap(timer);

    // The median of edits at several depths.
    std::vector<double> edits;
    VersionPtr version = first;
    const std::vector<NodeId>& nodes = first->model.graph(first->model.root).nodes;
    constexpr std::size_t count = 9;
    for (std::size_t edit = 1; edit <= count; ++edit) {
        const Node& node = first->model.node(nodes[nodes.size() * edit / (count + 1)]);
        const Step step{"insert",
                        {{"after", first->model.value(node.outputs.at(0)).name}, {"op", std::string("Identity")}}};
        timer.start();
        version = applyStep(version, step);
        drawGraph(*version, version->model.root, options, layouter);
        edits.push_back(lap(timer));
    }
    std::ranges::sort(edits);
    return {firstDrawing, edits[count / 2]};
}

} // namespace netwright::bench

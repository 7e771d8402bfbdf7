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

double slowFrameSeconds(const Path& model) {
    const VersionPtr version = makeVersion(openModel(model));
    Layouter layouter(LayoutWorkers{});
    const auto scene =
        std::make_shared<const Scene>(drawGraph(*version, version->model.root, {.grouped = false}, layouter));
    Canvas canvas;
    canvas.resize(1920, 1080);
    canvas.setScene(scene);
    QImage frame(canvas.size(), QImage::Format_RGB32);
    double worst = 0;
    for (const double zoom :
         {2.0, 1.0, 0.6, 0.4, 0.25, 0.1, 0.05, 0.01, Viewport::zoomToFit(scene->bounds(), canvas.size())}) {
        std::vector<double> times;
        constexpr std::size_t frames = 100;
        for (std::size_t step = 0; step < frames; ++step) {
            Viewport viewport{.zoom = zoom};
            viewport.pin(toQt(scene->boxes()[scene->boxes().size() * step / frames].rect.centre()), {960, 540});
            canvas.setViewport(viewport);
            QElapsedTimer timer;
            timer.start();
            canvas.render(&frame);
            times.push_back(lap(timer));
        }
        std::ranges::sort(times);
        worst = std::max(worst, times[frames * 95 / 100]);
    }
    return worst;
}

EditTimes timeAnEdit(const Path& model) {
    Layouter layouter(LayoutWorkers{});
    QElapsedTimer timer;
    timer.start();
    const VersionPtr first = makeVersion(openModel(model));
    drawGraph(*first, first->model.root, {}, layouter);
    const double firstDrawing = lap(timer);

    const std::vector<NodeId>& nodes = first->model.graph(first->model.root).nodes;
    const std::string value = first->model.value(first->model.node(nodes[nodes.size() / 2]).outputs.at(0)).name;
    const VersionPtr second = applyStep(first, {"insert", {{"after", value}, {"op", std::string("Identity")}}});
    drawGraph(*second, second->model.root, {}, layouter);
    return {firstDrawing, lap(timer)};
}

} // namespace netwright::bench

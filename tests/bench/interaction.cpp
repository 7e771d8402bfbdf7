#include "core/edits/catalogue.h"
#include "core/formats/open.h"
#include "core/layout/diagram.h"
#include "core/workers/layout_workers.h"
#include "tests/bench/bench.h"
#include "ui/canvas/canvas.h"
#include "ui/timeline/timeline_panel.h"
#include "ui/window/launch.h"

#include <QCoreApplication>
#include <QDockWidget>
#include <QElapsedTimer>
#include <QSettings>
#include <QSlider>
#include <QTemporaryDir>

namespace netwright::bench {
namespace {

double lap(QElapsedTimer& timer) {
    const auto seconds = static_cast<double>(timer.nsecsElapsed()) / 1e9;
    timer.start();
    return seconds;
}

double slowOf(std::vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() * 95 / 100];
}

void waitUntil(const std::function<bool()>& condition) {
    while (!condition())
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

/// A window on show, with settings of its own.
std::unique_ptr<MainWindow> showWindow(const QTemporaryDir& settings) {
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, settings.path());
    qputenv("XDG_STATE_HOME", settings.path().toLocal8Bit());
    auto window = std::make_unique<MainWindow>();
    window->resize(1440, 900);
    window->show();
    QCoreApplication::processEvents();
    return window;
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
    const QTemporaryDir settings;
    const auto window = showWindow(settings);
    Workspace& workspace = window->workspace();
    const auto waitUntilDrawn = [&] {
        waitUntil([&] { return workspace.page() && workspace.page()->view().isCurrent(); });
        workspace.page()->view().repaint();
    };

    QElapsedTimer timer;
    timer.start();
    workspace.open(QString::fromStdString(model.string()));
    waitUntil([&] { return workspace.page(); });
    Document& document = *workspace.document();
    if (flat)
        document.viewState().changeView([](ViewOptions& options) { options.grouped = false; });
    waitUntilDrawn();
    const double firstDrawing = lap(timer);

    const Model first = document.model();
    const std::vector<NodeId>& nodes = first.graph(first.root).nodes;
    constexpr std::size_t count = 9;
    std::vector<double> edits;
    for (std::size_t edit = 1; edit <= count; ++edit) {
        const ValueId value = first.node(nodes[nodes.size() * edit / (count + 1)]).outputs.at(0);
        const Step step{"insert", {{"after", first.value(value).name}, {"op", std::string("Identity")}}};
        document.viewState().select({.value = value});
        QEventLoop pause;
        QTimer::singleShot(300, &pause, &QEventLoop::quit);
        pause.exec();
        timer.start();
        document.push({"Insert", step, applyStep(document.version(), step)});
        waitUntilDrawn();
        edits.push_back(lap(timer));
    }
    Job::waitForAll();
    std::ranges::sort(edits);
    return {firstDrawing, edits[count / 2]};
}

void paintFirstScreen(const std::string& model) {
    const auto window = launchWindow({&model, 1});
    waitUntil([&] { return window->workspace().page() && window->workspace().page()->view().isCurrent(); });
    window->repaint();
    std::_Exit(0);
}

double slowPlaybackFrame(const Path& model) {
    const QTemporaryDir settings;
    const auto window = showWindow(settings);
    Workspace& workspace = window->workspace();
    workspace.open(QString::fromStdString(model.string()));
    waitUntil([&] { return workspace.page() && workspace.page()->view().isCurrent(); });
    window->dockOf(PanelId::Timeline)->show();
    waitUntil([&] { return static_cast<bool>(workspace.document()->orderState().moment()); });
    auto* slider = window->findChild<TimelinePanel*>()->findChild<QSlider*>();
    constexpr int places = 150;
    std::vector<double> times;
    QElapsedTimer timer;
    timer.start();
    for (int place = 1; place <= places; ++place) {
        slider->setValue(slider->maximum() * place / places);
        window->repaint();
        times.push_back(lap(timer));
    }
    Job::waitForAll();
    return slowOf(times);
}

} // namespace netwright::bench

// The main window's part in teaching: the timeline's dock and entries, and the room that a class needs.

#include "ui/timeline/timeline_panel.h"
#include "ui/window/main_window.h"

#include "ui/debug/debugger.h"
#include <QDockWidget>
#include <QMenu>
#include <QToolBar>

namespace netwright {

void MainWindow::buildTimeline() {
    m_timeline = dockOf(PanelId::Timeline);
    auto* timeline = static_cast<TimelinePanel*>(m_timeline->widget());
    m_timeline->hide();
    const auto reveal = [this] {
        if (!m_timeline->isHidden())
            return;
        m_timeline->show();
        resizeDocks({m_timeline}, {m_timeline->fontMetrics().height() * 16}, Qt::Vertical);
    };
    connect(m_workspace, &Workspace::cued, timeline, [reveal, timeline](const Lesson::Cue& cue) {
        reveal();
        timeline->takeCue(cue);
    });

    Commands& commands = *m_commands;
    auto* menu = findChild<QMenu*>("Order");
    menu->addSeparator();
    QAction* toggle = commands.add(menu, "timeline", "&Timeline", QKeySequence("Ctrl+T"),
                                   [this, reveal](Page&) { m_timeline->isHidden() ? reveal() : m_timeline->hide(); });
    commands.checkWhen(toggle, [this](Page&) { return !m_timeline->isHidden(); });
    connect(m_timeline, &QDockWidget::visibilityChanged, toggle, &QAction::setChecked);
    findChild<QToolBar*>("tools")->insertAction(commands["palette"], toggle);
    const auto addControl = [&](const QString& id, const QString& title, const char* keys,
                                const std::function<void()>& run) {
        commands.add(menu, id, title, QKeySequence(keys), [reveal, run](Page&) {
            reveal();
            run();
        });
    };
    addControl("play", "Play or Pause", "F6", [timeline] { timeline->togglePlaying(); });
    addControl("stepBack", "Step Back", "F7", [timeline] { timeline->stepBy(-1); });
    addControl("stepForward", "Step Forward", "F8", [timeline] { timeline->stepBy(1); });
    QAction* proceed = commands.add(findChild<QMenu*>("Run"), "continue", "&Continue to a Breakpoint", Qt::Key_F10,
                                    [reveal, timeline](Page& page) {
                                        if (page.document().debugger().mayStopInside())
                                            return page.document().debugger().goToNextHit();
                                        reveal();
                                        timeline->continueToBreakpoint();
                                    });
    findChild<QMenu*>("Run")->insertAction(commands["breakpoint"], proceed);
    addControl("exercise", "Try It &Yourself", "", [timeline] { timeline->startExercise(); });
    commands.add(menu, "exportWalkthrough", "Export the &Walk-Through…", {},
                 [](Page& page) { page.exportWalkthrough(); });
    QAction* present = commands.add(menu, "present", "Presentation &Mode", Qt::Key_F5, [this, reveal] {
        setPresenting(!m_presenting);
        if (m_workspace->page())
            reveal();
    });
    commands.checkWhen(present, [this](Page&) { return m_presenting; });
}

void MainWindow::setPresenting(bool presenting) {
    if (std::exchange(m_presenting, presenting) == presenting)
        return;
    const QString large = presenting ? QString("* { font-size: %1pt; }").arg(font().pointSizeF() * 1.5) : "";
    m_timeline->setStyleSheet(large);
    m_workspace->setStyleSheet(large);
    findChild<QToolBar*>("tools")->setVisible(!presenting);
    setWindowState(presenting ? windowState() | Qt::WindowFullScreen : windowState() & ~Qt::WindowFullScreen);
    followPage();
    resizeDocks({m_timeline}, {fontMetrics().height() * (presenting ? 22 : 16)}, Qt::Vertical);
    if (Page* page = m_workspace->page())
        page->view().zoomBy(presenting ? 1.4 : 1 / 1.4);
}

void MainWindow::tuckSidePanels(bool tucked) {
    if (tucked != m_untucked.isEmpty())
        return;

    if (!tucked) {
        restoreState(std::exchange(m_untucked, {}));
        return findChild<QToolBar*>("tools")->setVisible(!m_presenting);
    }
    m_untucked = saveState();
    for (QDockWidget* dock : findChildren<QDockWidget*>())
        if (dock != m_timeline)
            dock->hide();
}

} // namespace netwright

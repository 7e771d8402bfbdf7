// The main window's part in teaching: the timeline's dock and entries, and the room that a class needs.

#include "ui/timeline/timeline_panel.h"
#include "ui/window/main_window.h"

#include "ui/debug/debugger.h"
#include "ui/window/menus.h"
#include <QDockWidget>
#include <QMenu>
#include <QScreen>
#include <QShortcut>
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

    Commands& commands = *m_commands;
    auto* menu = findChild<QMenu*>("Teach");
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
    QAction* present = commands.add(menu, "present", "Presentation &Mode", Qt::Key_F5, [this, reveal] {
        setPresenting(!m_presenting);
        if (m_workspace->page())
            reveal();
    });
    commands.checkWhen(present, [this](Page&) { return m_presenting; });
    addPresentationKeys(*timeline);
    addEditEntries(menu, commands, *m_workspace);
    menu->addSeparator();
    menu->addMenu(findChild<QMenu*>("lessons"));
    addTeachingEntries(menu, commands);
}

/// A clicker sends Page Down and Page Up, which turn the pages of a lesson.
void MainWindow::addPresentationKeys(TimelinePanel& timeline) {
    const auto add = [this](std::initializer_list<QKeySequence> keys, const std::function<void()>& act) {
        auto* shortcut = new QShortcut(this);
        shortcut->setObjectName("presentationKey");
        shortcut->setKeys(keys);
        shortcut->setEnabled(false);
        connect(shortcut, &QShortcut::activated, this, act);
    };
    const auto turn = [this, &timeline](int by) {
        const Page* page = m_workspace->page();
        page && page->lessonBar() ? page->lessonBar()->turn(by) : timeline.stepBy(by);
    };
    add({Qt::Key_PageDown}, std::bind_front(turn, 1));
    add({Qt::Key_PageUp}, std::bind_front(turn, -1));
    add({Qt::Key_Right, Qt::Key_Down}, [&timeline] { timeline.stepBy(1); });
    add({Qt::Key_Left, Qt::Key_Up}, [&timeline] { timeline.stepBy(-1); });
    add({Qt::Key_Space}, [&timeline] { timeline.togglePlaying(); });
    add({Qt::Key_Escape}, [this] { setPresenting(false); });
}

void MainWindow::setPresenting(bool presenting) {
    if (std::exchange(m_presenting, presenting) == presenting)
        return;
    const QString large = presenting ? QString("* { font-size: %1pt; } QLabel#lessonText { font-size: %2pt; }")
                                           .arg(font().pointSizeF() * 1.5)
                                           .arg(font().pointSizeF() * 1.9)
                                     : "";
    m_timeline->setStyleSheet(large);
    m_workspace->setStyleSheet(large);
    findChild<QToolBar*>("tools")->setVisible(!presenting);
    for (QShortcut* key : findChildren<QShortcut*>("presentationKey"))
        key->setEnabled(presenting);
    setWindowState(presenting ? windowState() | Qt::WindowFullScreen : windowState() & ~Qt::WindowFullScreen);
    followPage();
    m_commands->refresh();
    if (Page* page = m_workspace->page(); page && presenting)
        page->setFocus();
    if (presenting)
        Q_EMIT m_workspace->announced("The arrow keys step, Space plays, and Esc ends the presentation.");
}

/// A lesson's text and timeline stand beside its graph, which so gets the whole height.
void MainWindow::placeTimeline() {
    Page* page = m_workspace->page();
    QWidget* lesson = page ? page->lessonPane() : nullptr;
    static_cast<TimelinePanel*>(m_timeline->widget())->host(lesson);
    if (page)
        page->view().setKeepsFit(lesson || m_presenting);
    if (m_untucked.isEmpty() || !page)
        return;
    if (const auto area = lesson ? Qt::LeftDockWidgetArea : Qt::BottomDockWidgetArea;
        dockWidgetArea(m_timeline) != area)
        addDockWidget(area, m_timeline);
    m_timeline->show();
    // The window of a presentation is only about to fill the screen.
    const QSize room = m_presenting ? screen()->size() : size();
    resizeDocks({m_timeline}, {lesson ? room.width() * 54 / 100 : room.height() * 2 / 5},
                lesson ? Qt::Horizontal : Qt::Vertical);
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

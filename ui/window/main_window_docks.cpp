// The main window's panels: where they start, and the entries that show them.

#include "ui/code/export_actions.h"
#include "ui/window/main_window.h"
#include "ui/window/panel_kinds.h"
#include "ui/window/status_line.h"

#include <QDockWidget>
#include <QMenu>

namespace netwright {
namespace {

void addDeviceEntries(QMenu* menu, Commands& commands) {
    QAction* assignDevice = commands.add(
        menu, "device", "Assign a Device…", {}, [](Page& page) { chooseDevice(&page, page.document()); },
        [](Page& page) {
            return page.document().viewState().selection().nodes.empty() ? "Select nodes or a group first." : "";
        });
    assignDevice->setWhatsThis("Says where the exported PyTorch code runs the selection");
    commands.add(menu, "openPlacement", "Open a Device Placement…", {},
                 [](Page& page) { openPlacement(&page, page.document()); });
    commands.add(
        menu, "savePlacement", "Save the Device Placement…", {},
        [](Page& page) { savePlacement(&page, page.document()); },
        [](Page& page) { return page.document().handWork().placement().empty() ? "Assign a device first." : ""; });
}

} // namespace

QDockWidget* MainWindow::addDock(const PanelKind& kind) {
    Panel* panel = kind.make(*m_commands);
    auto* dock = new QDockWidget(kind.title, this);
    dock->setObjectName(kind.title + " dock");
    dock->setWidget(panel);
    dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    // Its tab names it already, and can be dragged in place of a title bar.
    dock->setTitleBarWidget(new QWidget);
    panel->setAttribute(Qt::WA_StyledBackground);
    panel->setProperty("role", "panel");
    addDockWidget(kind.area, dock);
    connect(dock, &QDockWidget::visibilityChanged, panel, &Panel::setOnShow);
    m_panels.push_back(panel);
    return m_docks[kind.id] = dock;
}

void MainWindow::bringForward(PanelId panel) const {
    dockOf(panel)->show();
    dockOf(panel)->raise();
}

void MainWindow::buildDocks() {
    Commands& commands = *m_commands;
    setDockOptions(AllowTabbedDocks | GroupedDragging);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setDocumentMode(true);
    addDeviceEntries(findChild<QMenu*>("Model")->addMenu("PyTorch De&vices"), commands);
    findChild<QMenu*>("Model")->addSeparator();

    QMenu* panels = findChild<QMenu*>("View")->addMenu("&Panels");
    panels->setObjectName("Panels");
    std::map<Qt::DockWidgetArea, QDockWidget*> fronts;
    for (const PanelKind& kind : panelKinds()) {
        QDockWidget* dock = addDock(kind);
        panels->addAction(dock->toggleViewAction());
        QDockWidget* front = fronts.try_emplace(kind.area, dock).first->second;
        if (front != dock)
            tabifyDockWidget(front, dock);
        front->raise();
    }
    resizeDocks({dockOf(PanelId::Outline), dockOf(PanelId::Inspector)}, {290, 340}, Qt::Horizontal);

    commands.add(findChild<QMenu*>("Edit"), "operators", "Operator Palette", QKeySequence("Ctrl+Shift+O"),
                 [this](Page&) {
                     bringForward(PanelId::Operators);
                     dockOf(PanelId::Operators)->widget()->setFocus();
                 });
    commands.add(findChild<QMenu*>("Model"), "costs", "Dimensions and Costs", QKeySequence("Ctrl+Shift+C"),
                 [this](Page&) { bringForward(PanelId::Costs); });
    commands.add(findChild<QMenu*>("Model"), "code", "PyTorch Code", QKeySequence("Ctrl+Shift+Y"), [this](Page&) {
        bringForward(PanelId::Code);
        QDockWidget* code = dockOf(PanelId::Code);
        resizeDocks({code}, {std::max(code->width(), width() * 2 / 5)}, Qt::Horizontal);
    });
    connect(m_status, &StatusLine::problemsWanted, this, [this] { bringForward(PanelId::Problems); });
    for (QAction* action : commands.all())
        if (action->objectName().startsWith("order ") && action->objectName() != "order none")
            connect(action, &QAction::triggered, this, [this] { bringForward(PanelId::Order); });
}

void MainWindow::buildFocusMenu() {
    auto* menu = new QMenu("Go To", this);
    findChild<QMenu*>("View")->insertMenu(findChild<QMenu*>("Panels")->menuAction(), menu);
    m_commands->add(menu, "goTo canvas", "Go to the Canvas", QKeySequence("Ctrl+D"),
                    [](Page& page) { page.setFocus(); });
    for (const PanelKind& kind : panelKinds())
        m_commands->add(menu, "goTo " + kind.title, "Go to " + kind.title, {}, [this, id = kind.id](Page&) {
            bringForward(id);
            QDockWidget* dock = dockOf(id);
            for (QWidget* next = dock->nextInFocusChain(); next != dock; next = next->nextInFocusChain())
                if (dock->isAncestorOf(next) && next->isVisibleTo(dock) && next->isEnabled() &&
                    (next->focusPolicy() & Qt::TabFocus) != 0)
                    return next->setFocus(Qt::TabFocusReason);
        });
    m_commands->refresh();
}

void MainWindow::showPanels(bool shown) {
    if (shown == m_hiddenDocks.isEmpty())
        return;
    findChild<QMenu*>("Panels")->menuAction()->setEnabled(shown);
    if (shown) {
        restoreState(std::exchange(m_hiddenDocks, {}));
        return;
    }
    m_hiddenDocks = saveState();
    for (QDockWidget* dock : findChildren<QDockWidget*>())
        dock->hide();
}

} // namespace netwright

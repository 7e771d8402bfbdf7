// The main window's panels: where they start, and the entries that show them.

#include "ui/code/code_panel.h"
#include "ui/code/export_actions.h"
#include "ui/debug/values_panel.h"
#include "ui/panels/costs_panel.h"
#include "ui/panels/history_panel.h"
#include "ui/panels/inspector.h"
#include "ui/panels/operators_panel.h"
#include "ui/panels/order_panel.h"
#include "ui/panels/outline_panel.h"
#include "ui/panels/problems_panel.h"
#include "ui/window/main_window.h"
#include "ui/window/status_line.h"

#include <QDockWidget>
#include <QMenu>

namespace netwright {

QDockWidget* MainWindow::addDock(const QString& title, Panel* panel, Qt::DockWidgetArea area) {
    auto* dock = new QDockWidget(title, this);
    dock->setObjectName(title + " dock");
    dock->setWidget(panel);
    dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    panel->setAttribute(Qt::WA_StyledBackground);
    panel->setProperty("role", "panel");
    addDockWidget(area, dock);
    connect(dock, &QDockWidget::visibilityChanged, panel, &Panel::setOnShow);
    m_panels.push_back(panel);
    return dock;
}

void MainWindow::bringForward(QDockWidget* dock) {
    dock->show();
    dock->raise();
}

void MainWindow::buildDocks() {
    Commands& commands = *m_commands;
    setDockOptions(AllowTabbedDocks | GroupedDragging);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setDocumentMode(true);
    QDockWidget* outline = addDock("Outline", new OutlinePanel, Qt::LeftDockWidgetArea);
    QDockWidget* order = addDock("Order", new OrderPanel(commands["sort"]), Qt::LeftDockWidgetArea);
    QDockWidget* history = addDock("History", new HistoryPanel, Qt::LeftDockWidgetArea);
    QDockWidget* problems = addDock("Problems", new ProblemsPanel, Qt::LeftDockWidgetArea);
    QDockWidget* inspector = addDock("Inspector",
                                     new Inspector({{"Extract…", commands["extract"]},
                                                    {"Replace…", commands["replace_nodes"]},
                                                    {"Bypass…", commands["bypass"]}}),
                                     Qt::RightDockWidgetArea);
    QDockWidget* values =
        addDock("Values", new ValuesPanel(commands["run"], commands["inputs"]), Qt::RightDockWidgetArea);
    QDockWidget* operators = addDock("Operators", new OperatorsPanel, Qt::RightDockWidgetArea);
    QDockWidget* costs = addDock("Costs", new CostsPanel, Qt::RightDockWidgetArea);
    for (const char* menu : {"Graph", "Model"})
        findChild<QMenu*>(menu)->addSeparator();
    QAction* assignDevice = commands.add(
        findChild<QMenu*>("Model"), "device", "Assign a Device…", {},
        [](Page& page) { chooseDevice(&page, page.document()); },
        [](Page& page) { return page.document().selection().nodes.empty() ? "Select nodes or a group first." : ""; });
    assignDevice->setWhatsThis("Says where the exported PyTorch code runs the selection");
    commands.add(findChild<QMenu*>("Model"), "openPlacement", "Open a Device Placement…", {},
                 [](Page& page) { openPlacement(&page, page.document()); });
    commands.add(
        findChild<QMenu*>("Model"), "savePlacement", "Save the Device Placement…", {},
        [](Page& page) { savePlacement(&page, page.document()); },
        [](Page& page) { return page.document().handWork().placement().empty() ? "Assign a device first." : ""; });
    QDockWidget* code = addDock("Code", new CodePanel(assignDevice), Qt::RightDockWidgetArea);
    for (QDockWidget* dock : {order, history, problems})
        tabifyDockWidget(outline, dock);
    for (QDockWidget* dock : {values, operators, costs, code})
        tabifyDockWidget(inspector, dock);
    inspector->raise();
    outline->raise();
    resizeDocks({outline, inspector}, {290, 340}, Qt::Horizontal);

    QMenu* panels = findChild<QMenu*>("View")->addMenu("&Panels");
    panels->setObjectName("Panels");
    for (QDockWidget* dock : {outline, order, history, problems, inspector, values, operators, costs, code}) {
        panels->addAction(dock->toggleViewAction());
        // Their tabs name them already, and can be dragged in place of a title bar.
        dock->setTitleBarWidget(new QWidget);
    }
    commands.add(findChild<QMenu*>("Graph"), "operators", "Operator Palette", QKeySequence("Ctrl+Shift+O"),
                 [operators](Page&) {
                     bringForward(operators);
                     operators->widget()->setFocus();
                 });
    commands.add(findChild<QMenu*>("Model"), "costs", "Sizes and Costs", QKeySequence("Ctrl+Shift+C"),
                 [costs](Page&) { bringForward(costs); });
    commands.add(findChild<QMenu*>("Model"), "code", "PyTorch Code", QKeySequence("Ctrl+Shift+Y"), [this, code](Page&) {
        bringForward(code);
        resizeDocks({code}, {std::max(code->width(), width() * 2 / 5)}, Qt::Horizontal);
    });
    connect(m_status, &StatusLine::problemsWanted, problems, [problems] { bringForward(problems); });
    for (QAction* action : commands.all())
        if (action->objectName().startsWith("order ") && action->objectName() != "order none")
            connect(action, &QAction::triggered, order, [order] { bringForward(order); });
}

void MainWindow::buildFocusMenu() {
    auto* menu = new QMenu("Go To", this);
    findChild<QMenu*>("View")->insertMenu(findChild<QMenu*>("Panels")->menuAction(), menu);
    m_commands->add(menu, "goTo canvas", "Go to the Canvas", QKeySequence("Ctrl+D"),
                    [](Page& page) { page.setFocus(); });
    for (QDockWidget* dock : findChildren<QDockWidget*>())
        m_commands->add(menu, "goTo " + dock->windowTitle(), "Go to " + dock->windowTitle(), {}, [dock](Page&) {
            bringForward(dock);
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

#include "ui/window/main_window.h"

#include "ui/code/code_panel.h"
#include "ui/code/export_settings.h"
#include "ui/debug/values_panel.h"
#include "ui/panels/costs_panel.h"
#include "ui/panels/history_panel.h"
#include "ui/panels/inspector.h"
#include "ui/panels/operators_panel.h"
#include "ui/panels/order_panel.h"
#include "ui/panels/outline_panel.h"
#include "ui/panels/problems_panel.h"
#include "ui/settings.h"
#include "ui/window/menus.h"
#include "ui/window/start_page.h"
#include "ui/window/status_line.h"

#include <QCloseEvent>
#include <QDockWidget>
#include <QGuiApplication>
#include <QMimeData>
#include <QScreen>
#include <QStringEncoder>
#include <QStyleHints>
#include <QToolBar>

namespace netwright {

MainWindow::MainWindow()
    : m_commands(new Commands(*m_workspace, this)), m_search(new SearchBox), m_status(new StatusLine) {
    applyChosenTheme();
    setWindowIcon(QIcon(":/icons/netwright.svg"));
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    buildMenus(*this, *m_commands, *m_workspace, *m_search);
    m_start = new StartPage((*m_commands)["open"]);
    m_centre->addWidget(m_start);
    m_centre->addWidget(m_workspace);
    setCentralWidget(m_centre);
    setStatusBar(m_status);
    buildToolBar();
    buildDocks();
    buildTimeline();
    buildDebugging();
    if (!restoreGeometry(settings::windowGeometry()))
        resize(QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(8, 32)));
    restoreState(settings::windowState());
    // An arrangement that was saved without these would leave them stacked under the inspector.
    auto* inspector = findChild<QDockWidget*>("Inspector dock");
    for (const QString name : {"Values dock", "Operators dock", "Costs dock", "Code dock"})
        if (!settings::windowState().contains(QStringEncoder(QStringEncoder::Utf16BE)(name).operator QByteArray()))
            tabifyDockWidget(inspector, findChild<QDockWidget*>(name));
    inspector->raise();

    connect(m_workspace, &Workspace::pageChanged, this, &MainWindow::followPage);
    connect(m_workspace, &Workspace::contextMenuWanted, this, &MainWindow::showContextMenu);
    connect(m_workspace, &Workspace::recentFilesChanged, m_start, &StartPage::refreshRecentFiles);
    connect(m_workspace, &Workspace::announced, this,
            [this](const QString& news) { m_status->showMessage(news, 6000); });
    connect(m_start, &StartPage::fileChosen, m_workspace, &Workspace::open);
    connect(m_start, &StartPage::exampleChosen, m_workspace, &Workspace::openExample);
    connect(m_start, &StartPage::lessonChosen, m_workspace, &Workspace::openLesson);
    connect(m_search, &SearchBox::dismissed, this, [this] { m_workspace->currentWidget()->setFocus(); });
    connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, this, applyChosenTheme);
    followPage();
}

MainWindow::~MainWindow() {
    // Tabs that are torn down send signals to panels that may already be gone.
    m_workspace->blockSignals(true);
}

void MainWindow::buildToolBar() {
    QToolBar* bar = addToolBar("Tools");
    bar->setObjectName("tools");
    bar->setMovable(false);
    for (const char* id : {"open", "save", "undo", "redo"})
        bar->addAction((*m_commands)[id]);
    (*m_commands)["open"]->setIconText("Open");
    bar->addWidget(m_search);
    m_panels.push_back(m_search);
    for (const char* id : {"grouped", "flat"})
        bar->addAction((*m_commands)[id]);
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(gap);
    bar->addAction((*m_commands)["palette"]);
}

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
        [](Page& page) { ExportSettings::of(page.document()).chooseDevice(&page); },
        [](Page& page) { return page.document().selection().nodes.empty() ? "Select nodes or a group first." : ""; });
    assignDevice->setWhatsThis("Says where the exported PyTorch code runs the selection");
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

void MainWindow::followPage() {
    const bool anyOpen = m_workspace->count() > 0;
    m_centre->setCurrentWidget(anyOpen ? static_cast<QWidget*>(m_workspace) : m_start);
    const bool tucked = anyOpen && (m_presenting || (m_workspace->page() && m_workspace->page()->lessonBar()));
    if (!tucked)
        tuckSidePanels(false);
    showPanels(anyOpen);
    tuckSidePanels(tucked);
    for (Panel* panel : m_panels)
        panel->setDocument(m_workspace->document());
    m_status->setPage(m_workspace->page());
    if (Document* document = m_workspace->document())
        connect(document, &Document::fileChanged, this, &MainWindow::refreshTitle, Qt::UniqueConnection);
    followRuns();
    refreshTitle();
}

void MainWindow::refreshTitle() {
    const Document* document = m_workspace->document();
    setWindowTitle(document ? document->name() + (document->isModified() ? " •" : "") + " — Netwright" : "Netwright");
}

void MainWindow::showContextMenu(QPoint globalPosition) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const bool selected = !m_workspace->document()->selection().empty();
    const QStringList ids = selected ? QStringList{"openInPlace",
                                                   "closeAround",
                                                   "stepIn",
                                                   "focus 2",
                                                   "",
                                                   "viewTensor",
                                                   "runTo",
                                                   "breakpoint",
                                                   "override",
                                                   "",
                                                   "copy",
                                                   "pasteCopied",
                                                   "",
                                                   "replace_node",
                                                   "rewrite",
                                                   "replace_nodes",

                                                   "insert",
                                                   "rename",
                                                   "rename 2",
                                                   "set_shape",
                                                   "add_output",
                                                   "make_input",
                                                   "",
                                                   "bypass",
                                                   "skip",
                                                   "delete",
                                                   "prune 2",
                                                   "extract",
                                                   "",
                                                   "ancestors",
                                                   "descendants",
                                                   "between"}
                                     : QStringList{"unfocus", "closeAll",    "stepOut",  "fit",   "selectAll",
                                                   "",        "pasteCopied", "add_node", "prune", "join"};
    for (const QString& id : ids) {
        if (id.isEmpty())
            menu->addSeparator();
        else if ((*m_commands)[id]->isEnabled())
            menu->addAction((*m_commands)[id]);
    }
    menu->popup(globalPosition);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_workspace->hasUnsavedWork()) {
        event->ignore();
        return m_workspace->closeAll(
            [this] { QMetaObject::invokeMethod(this, &QWidget::close, Qt::QueuedConnection); });
    }
    setPresenting(false);
    tuckSidePanels(false);
    settings::setWindow(saveGeometry(), m_hiddenDocks.isEmpty() ? saveState() : m_hiddenDocks);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile))
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    for (const QUrl& url : event->mimeData()->urls())
        if (url.isLocalFile() && !runOnDropped(url.toLocalFile()))
            m_workspace->open(url.toLocalFile());
}

} // namespace netwright

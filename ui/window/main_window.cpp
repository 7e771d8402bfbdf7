#include "ui/window/main_window.h"

#include "ui/settings.h"
#include "ui/window/menus.h"
#include "ui/window/start_page.h"
#include "ui/window/status_line.h"

#include <QCloseEvent>
#include <QDockWidget>
#include <QGuiApplication>
#include <QMimeData>
#include <QScreen>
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
    buildFocusMenu();
    restoreState(settings::windowState());
    dockOf(PanelId::Inspector)->raise();

    connect(m_workspace, &Workspace::pageChanged, this, &MainWindow::followPage);
    connect(m_workspace, &Workspace::noLongerNeeded, this, &QWidget::close, Qt::QueuedConnection);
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
    // Last, since the docks held the window taller than a small screen while they were being arranged.
    layout()->activate();
    if (!restoreGeometry(settings::windowGeometry()))
        resize(QSize(1440, 900).boundedTo(screen()->availableSize() - QSize(8, 32)));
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

void MainWindow::followPage() {
    const bool anyOpen = m_workspace->count() > 0;
    m_centre->setCurrentWidget(anyOpen ? static_cast<QWidget*>(m_workspace) : m_start);
    const bool tucked = anyOpen && (m_presenting || (m_workspace->page() && m_workspace->page()->lessonPane()));
    if (!tucked)
        tuckSidePanels(false);
    showPanels(anyOpen);
    tuckSidePanels(tucked);
    for (Panel* panel : m_panels)
        panel->setDocument(m_workspace->document());
    placeTimeline();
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
    const auto addSection = [this](QMenu* into, std::initializer_list<const char*> ids) {
        into->addSeparator();
        for (const char* id : ids)
            if ((*m_commands)[id]->isEnabled())
                into->addAction((*m_commands)[id]);
    };
    const Selection& selection = m_workspace->document()->viewState().selection();
    if (selection.empty()) {
        addSection(menu, {"unfocus", "closeAll", "stepOut", "fit", "selectAll"});
        addSection(menu, {"pasteCopied", "add_node", "prune", "join"});
        return menu->popup(globalPosition);
    }
    const bool isOutput = selection.value && !m_workspace->document()->model().value(selection.value).outputOf.empty();
    addSection(menu, {"openInPlace", "closeAround", "stepIn", "focus 2", "viewTensor"});
    addSection(menu, {"replace_node", "insert", "rename", "rename 2", "copy", "delete"});
    menu->addSeparator();
    addSection(menu->addMenu("Select"), {"producers", "readers", "ancestors", "descendants", "between"});
    addSection(menu->addMenu("Prune"), {"prune 2", "delete", "bypass", "skip", "extract"});
    addSection(menu->addMenu("Replace"), {"replace_node", "replace_value", "replace_nodes", "rewrite"});
    addSection(menu->addMenu("Inputs and Outputs"),
               {isOutput ? "remove_output" : "add_output", "make_input", "set_shape"});
    addSection(menu->addMenu("Run"), {"runTo", "breakpoint", "override"});
    QMenu* marks = menu->addMenu("Marks");
    addSection(marks, {"markGroup", "markUngroup", "markNote", "markBookmark"});
    marks->addMenu(findChild<QMenu*>("markColours"));
    for (QMenu* submenu : menu->findChildren<QMenu*>())
        submenu->menuAction()->setVisible(!submenu->isEmpty());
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

#pragma once

#include "ui/panels/panel.h"
#include "ui/window/commands.h"

#include <QMainWindow>
#include <QStackedWidget>

namespace netwright {

struct PanelKind;
class SearchBox;
class StartPage;
class StatusLine;
class TimelinePanel;

/// Puts the tabs, panels, menus and bars together.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Workspace& workspace() { return *m_workspace; }
    QDockWidget* dockOf(PanelId panel) const { return m_docks.at(panel); }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void buildToolBar();
    void buildDocks();
    void buildTimeline();
    void buildDebugging();
    /// Entries that take the keyboard straight to a panel.
    void buildFocusMenu();
    /// Lets the document in front call up the panels that show its runs.
    void followRuns();
    /// Returns whether the file is an input for the model in front, and not a model.
    bool runOnDropped(const QString& path);
    void addPresentationKeys(TimelinePanel& timeline);
    void setPresenting(bool presenting);
    void placeTimeline();
    /// A lesson and a presentation need the room.
    void tuckSidePanels(bool tucked);
    QDockWidget* addDock(const PanelKind& kind);
    void bringForward(PanelId panel) const;
    void followPage();
    void refreshTitle();
    void showPanels(bool shown);
    void showContextMenu(QPoint globalPosition);

    QStackedWidget* m_centre = new QStackedWidget;
    Workspace* m_workspace = new Workspace;
    Commands* m_commands;
    SearchBox* m_search;
    StatusLine* m_status;
    StartPage* m_start = nullptr;
    std::vector<Panel*> m_panels;
    std::map<PanelId, QDockWidget*> m_docks;
    /// How the docks were arranged before the start page hid them. Empty while they are shown.
    QByteArray m_hiddenDocks;
    QByteArray m_untucked;
    QDockWidget* m_timeline = nullptr;
    bool m_presenting = false;
    QMetaObject::Connection m_panelRequests;
};

} // namespace netwright

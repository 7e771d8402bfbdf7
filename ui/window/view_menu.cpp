#include "core/base/text.h"
#include "ui/settings.h"
#include "ui/text.h"
#include "ui/theme.h"
#include "ui/window/menus.h"

#include <QActionGroup>
#include <QGuiApplication>
#include <QStyleHints>

namespace netwright {
namespace {

std::vector<GraphId> graphsUnder(const Document& document) {
    const std::vector<NodeId>& nodes = document.viewState().selection().nodes;
    return nodes.size() == 1 ? innerGraphsOf(document.model(), document.model().node(nodes.front()))
                             : std::vector<GraphId>();
}

void stepOut(Page& page) {
    Document& document = page.document();
    const NodeId owner = document.model().graph(document.viewState().graph()).owner;
    document.viewState().reveal(document.viewState().trail()[document.viewState().trail().size() - 2], {{owner}});
}

void addDrawingSwitches(QMenu* menu, Commands& commands) {
    const auto addChoice = [&](const QString& id, const QString& title, const char* shortcut, bool grouped) {
        const auto choose = [grouped](Page& page) {
            page.document().viewState().changeView([&](ViewOptions& options) {
                options.grouped = grouped;
                options.focus.clear();
            });
        };
        commands.checkWhen(commands.add(menu, id, title, QKeySequence(shortcut), choose),
                           [grouped](Page& page) { return page.view().scene().isGrouped() == grouped; });
    };
    addChoice("grouped", "Over&view", "Ctrl+G", true);
    addChoice("flat", "F&lat", "Ctrl+Shift+G", false);
    const auto addSwitch = [&](const QString& id, const QString& title, const char* shortcut,
                               bool ViewOptions::* flag) {
        const auto toggle = [flag](Page& page) {
            page.document().viewState().changeView([flag](ViewOptions& options) { options.*flag = !(options.*flag); });
        };
        commands.checkWhen(commands.add(menu, id, title, QKeySequence(shortcut), toggle),
                           [flag](Page& page) { return page.document().viewState().viewOptions().*flag; });
    };
    addSwitch("fuse", "Fuse La&yers and Idioms", "Ctrl+U", &ViewOptions::fuse);
    addSwitch("hideShapeArithmetic", "&Hide Shape Arithmetic", "Ctrl+H", &ViewOptions::hideShapeArithmetic);
    addSwitch("hideTraining", "Hide Backward and Optimiser Operators", "", &ViewOptions::hideTraining);
    addSwitch("leftToRight", "Left to &Right", "Ctrl+L", &ViewOptions::leftToRight);
    commands.checkWhen(commands.add(menu, "minimap", "&Minimap", QKeySequence("Ctrl+M"),
                                    [](Page& page) { page.minimap().setWanted(!page.minimap().isWanted()); }),
                       [](Page& page) { return page.minimap().isWanted(); });
}

void addOpening(QMenu* menu, Commands& commands) {
    commands.add(
        menu, "openInPlace", "Op&en in Place", Qt::Key_BracketRight,
        [](Page& page) { page.view().toggle(*page.view().openable()); },
        [](Page& page) {
            return page.view().openable() ? "" : "Select a closed group, or a node with subgraphs, first.";
        });
    commands.add(
        menu, "closeAround", "&Close the Group", Qt::Key_BracketLeft,
        [](Page& page) { page.view().toggle(*page.view().closable()); },
        [](Page& page) { return page.view().closable() ? "" : "Select something inside an open group first."; });
    for (const int direction : {-1, 1})
        commands.add(
            menu, direction < 0 ? "previousInRun" : "nextInRun",
            direction < 0 ? "&Previous Repeated Block" : "&Next Repeated Block",
            direction < 0 ? Qt::Key_Comma : Qt::Key_Period,
            [direction](Page& page) { page.view().stepThrough(*page.view().steppable(), direction); },
            [](Page& page) { return page.view().steppable() ? "" : "Open a stack of repeated blocks first."; });
    commands.add(
        menu, "closeAll", "Close &All Groups", {},
        [](Page& page) { page.document().viewState().changeView([](ViewOptions& options) { options.open.clear(); }); },
        [](Page& page) {
            return page.document().viewState().viewOptions().open.empty() ? "None has been opened." : "";
        });
}

void addFocusing(QMenu* menu, Commands& commands) {
    const auto needsSelection = [](Page& page) {
        return page.document().viewState().selection().empty() ? "Select a node or an edge first." : "";
    };
    for (const int depth : {1, 2, 3, 5, 8})
        commands.add(
            menu, QString("focus %1").arg(depth), toQt("Focus Within " + counted(depth, "Edge")),
            QKeySequence(depth == 2 ? "Ctrl+Shift+F" : ""),
            [depth](Page& page) {
                Document& document = page.document();
                page.view().focusOn(neighbourhoodOf(document.model(), document.viewState().topology(),
                                                    document.viewState().selection(), depth));
            },
            needsSelection);
    menu->addSeparator();
    for (const auto& [title, reach] :
         {std::pair<QString, Reach>{"Trace &Up", Reach::Ancestors}, {"Trace &Down", Reach::Descendants}})
        commands.add(
            menu, reach == Reach::Ancestors ? "traceUp" : "traceDown", title, {},
            [reach](Page& page) {
                Document& document = page.document();
                page.view().focusOn(
                    grow(document.model(), document.viewState().topology(), document.viewState().selection(), reach));
            },
            needsSelection);
    menu->addSeparator();
    commands.add(
        menu, "unfocus", "Show &Everything", {}, [](Page& page) { page.view().focusOn({}); },
        [](Page& page) {
            return page.document().viewState().viewOptions().focus.empty() ? "Everything is shown." : "";
        });
}

void addZooming(QMenu* menu, Commands& commands) {
    constexpr double zoomStep = 1.3;
    commands.add(menu, "zoomIn", "Zoom &In", {}, [](Page& page) { page.view().zoomBy(zoomStep); })
        ->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
    commands.add(menu, "zoomOut", "Zoom &Out", QKeySequence("Ctrl+-"),
                 [](Page& page) { page.view().zoomBy(1 / zoomStep); });
    commands.add(menu, "actualSize", "&Actual Size", QKeySequence("Ctrl+0"),
                 [](Page& page) { page.view().zoomBy(1 / page.view().viewport().zoom); });
    commands.add(menu, "fit", "&Fit the Graph", QKeySequence("Ctrl+1"),
                 [](Page& page) { page.view().fit(page.view().scene().bounds()); });
    commands.add(
        menu, "fitSelection", "Fit the &Selection", QKeySequence("Ctrl+2"),
        [](Page& page) { page.view().fit(page.view().selectionBounds().value_or(page.view().visibleArea())); },
        [](Page& page) { return page.document().viewState().selection().empty() ? "Select something first." : ""; });
}

void addThemes(QMenu* menu, Commands& commands) {
    auto* themes = new QActionGroup(menu);
    for (const auto& [id, title] :
         {std::pair<QString, QString>{"system", "Follow the &System"}, {"light", "&Light"}, {"dark", "&Dark"}}) {
        QAction* action = commands.add(menu, "theme " + id, title, {}, [id] {
            settings::setTheme(id);
            applyChosenTheme();
        });
        action->setCheckable(true);
        action->setChecked(settings::theme() == id);
        themes->addAction(action);
    }
}

} // namespace

void applyChosenTheme() {
    const bool systemIsDark = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    const QString chosen = settings::theme();
    (chosen == "dark" || (chosen != "light" && systemIsDark) ? Theme::dark() : Theme::light()).apply();
}

void buildViewMenu(QMenu* menu, Commands& commands, Workspace& workspace) {
    addDrawingSwitches(menu, commands);
    addFocusing(menu->addMenu("Focus"), commands);
    menu->addSeparator();
    addZooming(menu->addMenu("&Zoom"), commands);
    addOpening(menu->addMenu("&Groups"), commands);
    buildMarksMenu(menu->addMenu("M&arks"), commands, workspace);
    menu->addSeparator();
    commands.add(
        menu, "stepIn", "Step I&nto", {},
        [](Page& page) { page.document().viewState().reveal(graphsUnder(page.document()).front(), {}); },
        [](Page& page) {
            return graphsUnder(page.document()).empty()
                       ? "Select a node with a subgraph, or a call of a function, first."
                       : "";
        });
    commands.add(menu, "stepOut", "Step O&ut", Qt::Key_Backspace, stepOut, [](Page& page) {
        return page.document().viewState().trail().size() < 2 ? "This is the main graph." : "";
    });
    commands.add(
        menu, "back", "Bac&k", QKeySequence("Alt+Left"), [](Page& page) { page.view().travel(-1); },
        [](Page& page) { return page.view().viewpoints().canTravel(-1) ? "" : "You have not been anywhere else."; });
    commands.add(
        menu, "forward", "For&ward", QKeySequence("Alt+Right"), [](Page& page) { page.view().travel(1); },
        [](Page& page) { return page.view().viewpoints().canTravel(1) ? "" : "You have not gone back."; });
    menu->addSeparator();
    addThemes(menu->addMenu("&Theme"), commands);
}

} // namespace netwright

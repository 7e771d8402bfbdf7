#include "ui/theme.h"
#include "ui/window/menus.h"
#include "ui/window/settings.h"

#include <QActionGroup>
#include <QGuiApplication>
#include <QStyleHints>

namespace netwright {
namespace {

std::vector<GraphId> graphsUnder(const Document& document) {
    const std::vector<NodeId>& nodes = document.selection().nodes;
    return nodes.size() == 1 ? innerGraphsOf(document.model(), document.model().node(nodes.front()))
                             : std::vector<GraphId>();
}

void stepOut(Page& page) {
    Document& document = page.document();
    const NodeId owner = document.model().graph(document.graph()).owner;
    document.reveal(document.trail()[document.trail().size() - 2], {{owner}});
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

void buildViewMenu(QMenu* menu, Commands& commands) {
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
        [](Page& page) { return page.document().selection().empty() ? "Select something first." : ""; });
    menu->addSeparator();
    commands.add(
        menu, "stepIn", "Step I&nto", {},
        [](Page& page) { page.document().enter(graphsUnder(page.document()).front()); },
        [](Page& page) {
            return graphsUnder(page.document()).empty() ? "Select a node with a body, or a call of a function, first."
                                                        : "";
        });
    commands.add(menu, "stepOut", "Step O&ut", Qt::Key_Backspace, stepOut,
                 [](Page& page) { return page.document().trail().size() < 2 ? "This is the main graph." : ""; });
    menu->addSeparator();
    addThemes(menu->addMenu("&Theme"), commands);
}

} // namespace netwright

// The main window's part in debugging: the toolbar's colours and run buttons, and the panels that a run calls up.

#include "ui/debug/comparison_window.h"
#include "ui/debug/debugger.h"
#include "ui/debug/images.h"
#include "ui/debug/run_actions.h"
#include "ui/document/verifier.h"
#include "ui/text.h"
#include "ui/window/main_window.h"
#include "ui/window/status_line.h"

#include <QComboBox>
#include <QDockWidget>
#include <QFileInfo>
#include <QToolBar>

namespace netwright {
namespace {

/// In the order of Colouring.
constexpr std::array colourings{"operator kind", "training role", "operations", "parameters", "activation bytes",
                                "time",          "range",         "zeros",      "NaN and Inf"};

} // namespace

void MainWindow::buildDebugging() {
    Commands& commands = *m_commands;
    auto* bar = findChild<QToolBar*>("tools");
    auto* colours = new QComboBox;
    colours->setAccessibleName("Colour by");
    auto* menu = new QMenu("Colour &By", this);
    findChild<QMenu*>("View")->insertMenu(commands["minimap"], menu);
    for (int index = 0; index < std::ssize(colourings); ++index) {
        const QString name = colourings.at(index);
        const auto colouring = static_cast<Colouring>(index);
        colours->addItem("Colour: " + name);
        QAction* action = commands.add(menu, "colour " + name, "Colour by " + name, {},
                                       [colouring](Page& page) { page.document().viewState().colourBy(colouring); });
        commands.checkWhen(action,
                           [colouring](Page& page) { return page.document().viewState().colouring() == colouring; });
        connect(action, &QAction::changed, colours, [colours, action, index] {
            colours->setEnabled(action->isEnabled());
            if (action->isChecked())
                colours->setCurrentIndex(index);
        });
    }
    connect(colours, &QComboBox::activated, menu, [menu](int index) { menu->actions().at(index)->trigger(); });
    bar->insertWidget(bar->actions().at(bar->actions().indexOf(commands["flat"]) + 1), colours);

    commands["findNonFinite"]->setIconText("Find NaN");
    commands["run"]->setIconText("▶ Run");
    bar->addActions({commands["findNonFinite"], commands["run"]});
    bar->widgetForAction(commands["run"])->setProperty("role", "primary");
    connect(m_status, &StatusLine::comparisonWanted, this, [this] {
        Document& document = *m_workspace->document();
        showComparison(m_workspace->page(), document, sideOf(document, document.verifier().current()->against),
                       sideOf(document))
            ->runWhenReady();
    });
    commands.refresh();
}

void MainWindow::followRuns() {
    disconnect(m_panelRequests);
    if (Document* document = m_workspace->document())
        m_panelRequests = connect(&document->messenger(), &Messenger::panelWanted, this, &MainWindow::bringForward);
}

bool MainWindow::runOnDropped(const QString& path) {
    const QString suffix = QFileInfo(path).suffix().toLower();
    if (!m_workspace->document() || (suffix != "npy" && suffix != "npz" && !qtImages().recognises(toPath(path))))
        return false;
    runOnFile(*m_workspace->document(), path);
    return true;
}

} // namespace netwright

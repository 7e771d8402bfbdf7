// The main window's part in debugging: the toolbar's colours and run buttons, and the panels that a run calls up.

#include "core/debug/measure_table.h"
#include "ui/debug/comparison_window.h"
#include "ui/debug/debugger.h"
#include "ui/debug/images.h"
#include "ui/debug/run_actions.h"
#include "ui/document/verifier.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/main_window.h"
#include "ui/window/status_line.h"

#include <QComboBox>
#include <QDockWidget>
#include <QFileInfo>
#include <QInputDialog>
#include <QToolBar>

namespace netwright {
namespace {

/// In the order of Colouring.
constexpr std::array colourings{"operator kind",    "training role", "operations",      "parameters",
                                "activation bytes", "time",          "range",           "zeros",
                                "NaN and Inf",      "your table…",   "another runtime…"};

void colourByMeasure(Page& page, const MeasureTable& table, std::size_t index) {
    const MeasureTable::Measure& measure = table.measures.at(index);
    page.document().viewState().colourBy(measure.amounts);
    page.document().messenger().announce(toLine(
        text("Coloured {} by '{}'. {}", counted(table.matchedRows, "node"), measure.name, table.describeUnmatched())));
}

void chooseMeasure(Page& page, const MeasureTable& table) {
    if (table.measures.size() == 1)
        return colourByMeasure(page, table, 0);
    QStringList names;
    for (const MeasureTable::Measure& measure : table.measures)
        names.append(toLine(measure.name));
    auto* dialog = new QInputDialog(&page);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Colour by Your Table");
    dialog->setLabelText("Measure");
    dialog->setComboBoxItems(names);
    QObject::connect(dialog, &QInputDialog::textValueSelected, &page,
                     [&page, table, names](const QString& name) { colourByMeasure(page, table, names.indexOf(name)); });
    dialog->open();
}

void colourByTable(Page& page) {
    chooseFile(&page, "Colour by Your Table", "Tables (*.csv *.tsv *.json);;All files (*)",
               [&page](const QString& path) {
                   Document& document = page.document();
                   auto* job = new Job;
                   job->setParent(&page);
                   job->start([file = toPath(path), version = document.version()](
                                  const std::stop_token&) { return readMeasureTable(file, version->model); },
                              [&page](const MeasureTable& table) { chooseMeasure(page, table); },
                              [&document](const QString& message) {
                                  document.messenger().reportFailure("The table could not be read", message);
                              });
               });
}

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
        QAction* action = commands.add(menu, "colour " + name, "Colour by " + name, {}, [colouring](Page& page) {
            if (colouring == Colouring::Table)
                colourByTable(page);
            else if (colouring == Colouring::Divergence && !page.document().debugger().dump())
                chooseDump(&page, page.document());
            else
                page.document().viewState().colourBy(colouring);
        });
        commands.checkWhen(action,
                           [colouring](Page& page) { return page.document().viewState().colouring() == colouring; });
        connect(action, &QAction::changed, colours, [colours, action, index] {
            colours->setEnabled(action->isEnabled());
            if (action->isChecked())
                colours->setCurrentIndex(index);
        });
    }
    connect(colours, &QComboBox::activated, menu, [this, menu, colours](int index) {
        menu->actions().at(index)->trigger();
        // Choosing a table may yet be cancelled.
        colours->setCurrentIndex(static_cast<int>(m_workspace->document()->viewState().colouring()));
    });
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

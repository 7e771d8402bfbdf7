#include "core/formats/open.h"
#include "ui/debug/comparison_window.h"
#include "ui/debug/debugger.h"
#include "ui/debug/run_actions.h"
#include "ui/document/verifier.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/menus.h"

#include <QFileInfo>

#include <algorithm>

namespace netwright {
namespace {

Debugger& debuggerOf(Page& page) {
    return page.document().debugger();
}

std::vector<ValueId> chosenValues(Page& page) {
    const Model& model = page.document().model();
    std::vector<ValueId> values = resultsOf(model, page.document().viewState().selection());
    std::erase_if(values, [&](ValueId value) { return model.value(value).graph != model.root; });
    return values;
}

QString needsValue(Page& page) {
    return page.document().viewState().selection().empty() ||
                   page.document().viewState().scope() != page.document().model().root
               ? "Select a node or an edge of the main graph first."
               : "";
}

std::vector<ValueId> selectedResults(Page& page) {
    return resultsOf(page.document().model(), page.document().viewState().selection());
}

QString needsOneValue(Page& page) {
    return page.document().viewState().selection().nodes.size() > 1 || selectedResults(page).empty()
               ? "Select one node or edge first."
               : "";
}

void addRunning(QMenu* menu, Commands& commands) {
    commands.add(menu, "run", "&Run", QKeySequence("Ctrl+Return"), [](Page& page) { debuggerOf(page).run(); })
        ->setWhatsThis("Runs the model as it is now, and keeps every value to look at");
    commands.add(
        menu, "runTo", "Run &Up to the Selection", QKeySequence("Ctrl+Shift+Return"),
        [](Page& page) { debuggerOf(page).run(chosenValues(page)); }, needsValue);
    commands.add(menu, "runOn", "Run on an Image or &Array…", {}, [](Page& page) {
        chooseFile(&page, "Choose the Input", inputFileFilter,
                   [&page](const QString& path) { runOnFile(page.document(), path); });
    });
    commands.add(menu, "inputs", "&Inputs and Steps…", QKeySequence("Ctrl+Shift+I"),
                 [](Page& page) { page.document().messenger().askForInputs(); });
    const auto toggle = [](Page& page) {
        RunOptions options = debuggerOf(page).options();
        options.optimize = !options.optimize;
        debuggerOf(page).configure(debuggerOf(page).inputs(), options);
    };
    commands.checkWhen(commands.add(menu, "optimize", "Optimi&se the Graph", {}, toggle),
                       [](Page& page) { return debuggerOf(page).options().optimize; });
    menu->addSeparator();
    commands
        .add(menu, "findNonFinite", "Find the First &NaN or Inf", QKeySequence("Ctrl+Shift+N"),
             [](Page& page) { debuggerOf(page).findNonFinite(); })
        ->setWhatsThis("Runs the model, and goes to the first node that makes a NaN or an Inf");
    commands.add(
        menu, "reproducer", "Save the Node as a Repro&ducer…", {},
        [](Page& page) {
            const ViewState& view = page.document().viewState();
            chooseReproducer(&page, page.document(), view.selection().nodes.front(),
                             {std::from_range, debuggerOf(page).chosen().placeIn(view.scope())});
        },
        [](Page& page) {
            return !debuggerOf(page).trace()                                   ? "Run the model first."
                   : page.document().viewState().selection().nodes.size() != 1 ? "Select one node first."
                                                                               : "";
        });
    commands.add(
        menu, "reduce", "Reduce the Failing Run…", {}, [](Page& page) { chooseReduction(&page, page.document()); },
        [](Page& page) {
            const TracePtr trace = debuggerOf(page).trace();
            return trace && trace->failure && trace->failure->node ? "" : "No node has failed in a run.";
        });
    commands.add(menu, "profile", "&Profile", {}, [](Page& page) { debuggerOf(page).measure(); });
}

void addStepping(QMenu* menu, Commands& commands) {
    const auto isSet = [](Page& page) {
        const std::vector<NodeId>& nodes = page.document().viewState().selection().nodes;
        return !nodes.empty() && debuggerOf(page).breakpoints().nodes.contains(nodes.back());
    };
    // Of a group, the last node stands for the whole.
    const auto toggle = [isSet](Page& page) {
        const NodeId node = page.document().viewState().selection().nodes.back();
        debuggerOf(page).changeBreakpoints(
            [&](Breakpoints& set) { isSet(page) ? void(set.nodes.erase(node)) : void(set.nodes.insert(node)); });
    };
    commands.checkWhen(commands.add(menu, "breakpoint", "&Breakpoint", Qt::Key_F9, toggle,
                                    [](Page& page) {
                                        return page.document().viewState().selection().nodes.empty()
                                                   ? "Select a node first."
                                                   : "";
                                    }),
                       isSet);
    commands.checkWhen(commands.add(menu, "breakOnNonFinite", "Break on NaN or In&f", {},
                                    [](Page& page) {
                                        debuggerOf(page).changeBreakpoints(
                                            [](Breakpoints& set) { set.onNonFinite = !set.onNonFinite; });
                                    }),
                       [](Page& page) { return debuggerOf(page).breakpoints().onNonFinite; });
    const auto toggleLimit = [](Page& page) {
        debuggerOf(page).breakpoints().magnitudeAbove
            ? debuggerOf(page).changeBreakpoints([](Breakpoints& set) { set.magnitudeAbove.reset(); })
            : askForMagnitudeLimit(&page, page.document());
    };
    commands.checkWhen(commands.add(menu, "breakAbove", "Break Above a &Magnitude…", {}, toggleLimit),
                       [](Page& page) { return debuggerOf(page).breakpoints().magnitudeAbove.has_value(); });
    commands.add(
        menu, "clearBreakpoints", "Clear the Breakpoints", {},
        [](Page& page) { debuggerOf(page).changeBreakpoints([](Breakpoints& set) { set = {}; }); },
        [](Page& page) { return debuggerOf(page).breakpoints().empty() ? "There are none." : ""; });
    commands.add(
        menu, "override", "&Override the Value…", {},
        [](Page& page) { askForOverride(&page, page.document(), selectedResults(page).front()); }, needsOneValue);
    commands.add(
        menu, "clearOverrides", "Clear the Overrides", {}, [](Page& page) { debuggerOf(page).clearOverrides(); },
        [](Page& page) { return debuggerOf(page).overrides().empty() ? "There are none." : ""; });
}

/// An entry for each other step of the history, latest first.
void listSteps(QMenu* menu, Page& page, const std::function<void(std::size_t)>& chosen) {
    const History& history = page.document().history();
    for (std::size_t entry = history.entries().size(); entry-- > 0;)
        if (const QString title = toLine(history.entries()[entry].title).left(60); entry != history.position())
            menu->addAction(toCaption(entry == 0 ? "The Opened File" : QString("Step %1: %2").arg(entry).arg(title)),
                            &page, [chosen, entry] { chosen(entry); });
}

void addComparing(QMenu* menu, Commands& commands, Workspace& workspace) {
    commands
        .add(
            menu, "checkResults", "Did My &Edits Change the Results?", QKeySequence("Ctrl+K"),
            [](Page& page) { page.document().verifier().compareWith(0); },
            [](Page& page) { return page.document().history().canUndo() ? "" : "There are no edits."; })
        ->setWhatsThis("Runs this version and the opened file on the same inputs, and reports in the status bar");
    QMenu* results = menu->addMenu("Compare the Results Wit&h");
    commands.add(menu, "compareFile", "Compare with a Fi&le…", {}, [](Page& page) {
        chooseModels(
            &page, "Compare With",
            [&page](const QStringList& paths) {
                showComparison(
                    &page, page.document(), sideOf(page.document()),
                    {QFileInfo(paths.front()).fileName(), [path = toPath(paths.front())](const std::stop_token& stop) {
                         return makeVersion(openModel(path, stop), stop);
                     }});
            },
            page.document().path().isEmpty() ? "" : QFileInfo(page.document().path()).absolutePath());
    });
    commands.add(menu, "compareDump", "Compare with Another Runtime's &Values…", {},
                 [](Page& page) { chooseDump(&page, page.document()); });
    QMenu* sideBySide = menu->addMenu("Compare Side by Side &With");
    QObject::connect(menu, &QMenu::aboutToShow, menu, [results, sideBySide, &workspace] {
        results->clear();
        sideBySide->clear();
        if (Page* page = workspace.page()) {
            listSteps(results, *page, [page](std::size_t entry) { page->document().verifier().compareWith(entry); });
            for (int index = 0; index < workspace.count(); ++index)
                if (auto* other = qobject_cast<Page*>(workspace.widget(index)); other && other != page)
                    sideBySide->addAction(toCaption(other->document().name()), other, [page, other] {
                        showComparison(page, page->document(), sideOf(page->document()), sideOf(other->document()));
                    });
            sideBySide->addSeparator();
            listSteps(sideBySide, *page, [page](std::size_t entry) {
                showComparison(page, page->document(), sideOf(page->document(), entry), sideOf(page->document()));
            });
        }
        results->setEnabled(!results->isEmpty());
        sideBySide->setEnabled(sideBySide->actions().size() > 1);
    });
}

} // namespace

void buildRunMenu(QMenu* menu, Commands& commands, Workspace& workspace) {
    addRunning(menu, commands);
    menu->addSeparator();
    addStepping(menu, commands);
    menu->addSeparator();
    addComparing(menu, commands, workspace);
}

} // namespace netwright

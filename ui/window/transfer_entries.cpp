// The menu entries that carry work from one model to another: copy and paste, and recipes.

#include "core/base/text.h"
#include "core/edits/catalogue.h"
#include "core/edits/paste.h"
#include "core/graph/address.h"
#include "core/recipes/action.h"
#include "core/recipes/python_script.h"
#include "core/recipes/recipe.h"
#include "core/recipes/recipe_writer.h"
#include "core/workers/run_worker.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/menus.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>

namespace netwright {
namespace {

const QString recipeFilter = "Recipes (*.json)";

void saveRecipe(Document& document, const QString& path) {
    const auto plan = [steps = stepsOf(document.history()), target = toPath(path)](const std::stop_token& stop) {
        return planRecipe(target, steps, stop);
    };
    startWriting(document, document.editJob(), {"The recipe was not saved", plan, announceSaved(document)});
}

void applyRecipeFile(Document& document, const QString& path) {
    document.editJob().start(
        [version = document.version(), source = toPath(path),
         options = document.optionsForEdits()](const std::stop_token& stop) {
            std::vector<History::Entry> entries;
            const auto addEntry = [&](const Step& step, const VersionPtr& result) {
                entries.push_back({.title = titleOf(step), .step = step, .version = result, .isInnerStep = true});
            };
            const RunWorker worker(options, stop);
            const Outcome outcome = perform(version, {readRecipe(source), true},
                                            {.stop = stop, .runtime = &worker.runtime(), .afterStep = addEntry});
            if (!entries.empty()) {
                entries.back().isInnerStep = false;
                entries.back().samples = outcome.samples;
            }
            return entries;
        },
        [&document](const std::vector<History::Entry>& entries) {
            document.push(entries);
            document.messenger().announce(toQt("Applied " + countOf(entries, "step")));
        },
        [&document](const QString& message) { document.messenger().reportFailure("Nothing was applied", message); });
}

void copyAsPython(Page& page) {
    Document& document = page.document();
    document.exportJob().start(
        [history = document.history()](const std::stop_token& stop) { return pythonScriptOf(history, stop); },
        [&document](const std::string& script) {
            QGuiApplication::clipboard()->setText(toQt(script));
            document.messenger().announce(
                toQt("Copied " + countOf(stepsOf(document.history()), "edit") + " as Python"));
        },
        [&document](const QString& message) { document.messenger().reportFailure("Nothing was copied", message); });
}

QString needsEdits(Page& page) {
    return page.document().history().canUndo() ? "" : "There are no edits yet.";
}

} // namespace

void addRecipeEntries(QMenu* menu, Commands& commands) {
    commands.add(
        menu, "saveRecipe", "Save &History as a Recipe…", {},
        [](Page& page) {
            chooseTarget(&page, "Save a Recipe", recipeFilter,
                         QFileInfo(page.document().name()).completeBaseName() + "-recipe.json",
                         [&page](const QString& path) { saveRecipe(page.document(), path); });
        },
        needsEdits);
    commands.add(menu, "copyAsPython", "Copy History as Python", {}, copyAsPython, needsEdits)
        ->setWhatsThis("Copies a script that makes these edits again with the Python package");
    commands.add(menu, "applyRecipe", "Appl&y a Recipe…", {}, [](Page& page) {
        chooseFile(&page, "Apply a Recipe", recipeFilter,
                   [&page](const QString& path) { applyRecipeFile(page.document(), path); });
    });
}

void addClipboardEntries(QMenu* menu, Commands& commands) {
    const auto copied = std::make_shared<ModelPtr>();
    auto* job = new Job;
    job->setParent(menu);
    const auto copy = [copied, job, &commands](Page& page) {
        const QPointer document(&page.document());
        const std::vector<NodeId> nodes = document->viewState().selection().nodes;
        job->start([version = document->version(),
                    nodes](const std::stop_token& stop) { return copyNodes(version, nodes, stop); },
                   [copied, document, nodes, &commands](const ModelPtr& part) {
                       *copied = part;
                       commands.refresh();
                       if (document)
                           document->messenger().announce(toQt("Copied " + countOf(nodes, "node")));
                   },
                   [document](const QString& message) {
                       if (document)
                           document->messenger().reportFailure("Nothing was copied", message);
                   });
    };
    commands.add(menu, "copy", "C&opy Nodes", QKeySequence::Copy, copy, [](Page& page) {
        return page.document().viewState().selection().nodes.empty() ? "Select one or more nodes first." : "";
    });
    commands.add(
        menu, "pasteCopied", "Pas&te Nodes", QKeySequence::Paste,
        [copied](Page& page) {
            Document& document = page.document();
            document.apply(
                {"paste",
                 {{"model", *copied}, {"graph", Addresses(document.model()).of(document.viewState().scope())}}});
        },
        [copied](Page&) { return *copied ? "" : "Copy some nodes first, in any tab."; });
}

} // namespace netwright

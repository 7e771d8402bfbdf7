// The entries of the File menu that make something else of a model.

#include "core/formats/weight_export.h"
#include "core/graph/abilities.h"
#include "core/web_page/web_page.h"
#include "core/workers/layout_workers.h"
#include "ui/code/export_actions.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/menus.h"

#include <QFileInfo>

namespace netwright {
namespace {

void exportWeights(Page& page) {
    Document& document = page.document();
    chooseTarget(&page, "Export All Weights", "Safetensors (*.safetensors);;NumPy archive (*.npz)",
                 QFileInfo(document.name()).completeBaseName() + ".safetensors", [&document](const QString& path) {
                     const auto plan = [version = document.version(), target = toPath(path)](const std::stop_token&) {
                         return std::vector{planWeightExport(version->model, target)};
                     };
                     startWriting(document, document.exportJob(),
                                  {"The weights were not exported", plan, announceSaved(document)});
                 });
}

void exportWebPage(Page& page, bool holdsWeights) {
    Document& document = page.document();
    const auto write = [&document, holdsWeights](const QString& path) {
        WebPageRequest request{.title = document.name().toStdString(),
                               .view = document.viewState().viewOptions(),
                               .holdsWeights = holdsWeights};
        request.view.marks = document.marks().all();
        const auto plan = [version = document.version(), request, target = toPath(path)](const std::stop_token& stop) {
            Layouter layouter(LayoutWorkers{});
            return std::vector{planWebPage(version, request, layouter, target, stop)};
        };
        startWriting(document, document.exportJob(), {"The web page was not exported", plan, announceSaved(document)});
    };
    chooseTarget(&page, "Export a Web Page", "Web page (*.html)",
                 QFileInfo(document.name()).completeBaseName() + ".html", write);
}

} // namespace

void addExportEntries(QMenu* menu, Commands& commands, Workspace& workspace) {
    QMenu* webPage = menu->addMenu("Export a Web &Page");
    commands
        .add(webPage, "exportWebPage", "Web Page With&out Weights…", {}, [](Page& page) { exportWebPage(page, false); })
        ->setWhatsThis("Writes one file with the overview, groups that open, search and details, for any browser");
    commands
        .add(webPage, "exportWebPageWithWeights", "Web Page &With Weights…", {},
             [](Page& page) { exportWebPage(page, true); })
        ->setWhatsThis("The same, and its reader can look at each weight and save it");
    QMenu* picture = menu->addMenu("Export an &Image");
    commands.add(picture, "exportGraph", "Of the &Whole Graph…", {},
                 [](Page& page) { page.exportArea(page.view().scene().bounds()); });
    commands.add(picture, "exportView", "Of the &View…", {},
                 [](Page& page) { page.exportArea(page.view().visibleArea()); });
    commands.add(
        picture, "exportSelection", "Of the &Selection…", {},
        [](Page& page) {
            page.exportArea(page.view().selectionBounds().value_or(page.view().visibleArea()).grown(30));
        },
        [](Page& page) { return page.document().viewState().selection().empty() ? "Select something first." : ""; });
    commands
        .add(
            menu, "convert", "Con&vert to ONNX", {}, [&workspace](Page& page) { workspace.convert(page); },
            [](Page& page) {
                const Dialect& dialect = *page.document().model().dialect;
                return dialect.ability<HasOnnxOperators>()   ? "It is ONNX already."
                       : dialect.ability<HoldsOnlyWeights>() ? "It holds no graph."
                                                             : "";
            })
        ->setWhatsThis("Opens the same computation as an ONNX model, in a new tab");
    commands
        .add(menu, "exportPyTorch", "Export as Py&Torch…", {},
             [](Page& page) { exportScript(&page, page.document(), {}); })
        ->setWhatsThis("Writes the model as a Python script, with its weights beside it");
    commands
        .add(menu, "exportWeights", "Export All &Weights…", {}, exportWeights,
             [](Page& page) { return toQt(need<StoresWeights>(*page.document().model().dialect)); })
        ->setWhatsThis("Writes all weights by name to one .safetensors or .npz file");
}

} // namespace netwright

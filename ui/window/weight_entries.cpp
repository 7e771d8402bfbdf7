#include "core/formats/weight_export.h"
#include "core/graph/abilities.h"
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

} // namespace

void addWeightEntries(QMenu* menu, Commands& commands) {
    QMenu* places = menu->addMenu("Save Wei&ghts");
    for (const auto& [title, storage] : {std::pair("Where They &Were", WeightStorage::AsBefore),
                                         std::pair("&Inside the Model's File", WeightStorage::Inline),
                                         std::pair("In a &Separate File", WeightStorage::External)}) {
        const auto choose = [&commands, storage](Page& page) {
            page.document().storage = storage;
            page.document().messenger().announce("The next save will store the weights that way.");
            commands.refresh();
        };
        QAction* entry = commands.add(places, QString("storage%1").arg(std::to_underlying(storage)), title, {}, choose,
                                      [](Page& page) {
                                          return formatOf(page.document().model()).hasChoiceOfStorage
                                                     ? ""
                                                     : "This format has only one place for its weights.";
                                      });
        commands.checkWhen(entry, [storage](Page& page) { return page.document().storage == storage; });
    }
    commands
        .add(menu, "exportWeights", "Export All &Weights…", {}, exportWeights,
             [](Page& page) { return toQt(need<StoresWeights>(*page.document().model().dialect)); })
        ->setWhatsThis("Writes all weights by name to one .safetensors or .npz file");
}

} // namespace netwright

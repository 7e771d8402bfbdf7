#include "ui/deploy/split_dialog.h"
#include "ui/dialogs/field.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/menus.h"

namespace netwright {
namespace {

void saveTargetFor(Page& page) {
    Document& document = page.document();
    chooseTarget(&page, "Save a Target", "Targets (*.json)", "target.json", [&document](const QString& path) {
        const auto plan = [version = document.version(), file = toPath(path)](const std::stop_token&) {
            return std::vector{planFile(file, contentFrom(targetTextFor(*version)), version->model.origin->all())};
        };
        startWriting(document, document.exportJob(),
                     {"The target was not saved", plan,
                      [&document, path](const FileStamps&) { document.target().choose(path); }});
    });
}

} // namespace

void buildDeployMenu(QMenu* menu, Commands& commands, Workspace& workspace) {
    commands
        .add(menu, "chooseTarget", "Choose a &Target…", {},
             [](Page& page) {
                 chooseTargetFile(&page, [&page](const QString& path) { page.document().target().choose(path); });
             })
        ->setWhatsThis("Marks the nodes that a device does not run, by a list of its operators");
    commands.add(menu, "saveTarget", "Start a Target from This &Model…", {}, saveTargetFor)
        ->setWhatsThis("Saves a target that lists this model's operators, for you to edit");
    commands.add(
        menu, "forgetTarget", "For&get the Target", {}, [](Page& page) { page.document().target().forget(); },
        [](Page& page) { return page.document().target().path().isEmpty() ? "No target is chosen." : ""; });
    addEditEntries(menu, commands, workspace);
    menu->addSeparator();
    const auto split = [&workspace](Page& page) {
        auto* dialog = new SplitDialog(page.document(), &page);
        QObject::connect(&workspace, &Workspace::pageChanged, dialog, &QDialog::reject);
        showBesideCanvas(*dialog, workspace);
    };
    commands
        .add(menu, "split", "&Split into Parts…", {}, split,
             [](Page& page) { return toQt(need<HasOnnxOperators>(*page.document().model().dialect)); })
        ->setWhatsThis(
            "Cuts the model into parts that a target runs and parts that it does not, or into parts of equal weight");
}

} // namespace netwright

#include "core/edits/catalogue.h"
#include "ui/deploy/quantize_dialog.h"
#include "ui/deploy/split_dialog.h"
#include "ui/dialogs/form_dialog.h"
#include "ui/dialogs/join_dialog.h"
#include "ui/dialogs/rewrite_dialog.h"
#include "ui/text.h"
#include "ui/window/menus.h"

#include <QFileInfo>

namespace netwright {
namespace {

/// A node that was added by hand is selected, so that the next step can go on from it.
void adopt(Document& document, const History::Entry& made) {
    const VersionPtr before = document.version();
    document.push(made);
    const Model& model = document.model();
    const std::string& edit = made.further.empty() ? made.step.edit : made.further.back().edit;
    std::vector<NodeId> added =
        edit == "add_node" || edit == "insert" ? model.differenceFrom(before->model).nodes : std::vector<NodeId>();
    std::erase_if(added, [&](NodeId node) {
        return before->model.find(node) || !model.find(node) || model.dialect->isConstant(model.node(node));
    });
    if (!added.empty())
        document.viewState().reveal(document.viewState().graph(), {{added.back()}});
}

void closeOtherPreviews(Workspace& workspace, const QDialog* kept) {
    for (QDialog* dialog : workspace.findChildren<QDialog*>())
        if (dialog != kept && (qobject_cast<StepDialog*>(dialog) || qobject_cast<SplitDialog*>(dialog)))
            dialog->reject();
}

void openDialog(Workspace& workspace, Page& page, const Edit& edit, const Entry& entry, const Step& preset = {}) {
    closeOtherPreviews(workspace, nullptr);
    Document& document = page.document();
    const bool joins = edit.id == "join";
    StepDialog* dialog = joins ? static_cast<StepDialog*>(new JoinDialog(document, edit, entry, &page))
                         : edit.id == "rewrite"
                             ? static_cast<StepDialog*>(new RewriteDialog(document, edit, entry, &page))
                         : edit.id == "quantize" ? new QuantizeDialog(document, edit, entry, &page, preset)
                                                 : new FormDialog(document, edit, entry, &page, preset);
    QObject::connect(&workspace, &Workspace::pageChanged, dialog, &QDialog::reject);
    QObject::connect(dialog, &StepDialog::confirmed, &workspace,
                     [&workspace, &document, &entry](const History::Entry& made) {
                         if (!entry.opensNewTab)
                             return adopt(document, made);
                         // The new tab's history starts from the whole model, so that this too can be undone.
                         History history("Copied from " + document.name().toStdString(), document.version(),
                                         document.history().entries()[document.history().position()].files);
                         history.push(made);
                         workspace.addUnsaved(std::move(history), QFileInfo(document.name()).completeBaseName() +
                                                                      "-part." + QFileInfo(document.name()).suffix());
                     });
    if (joins)
        dialog->show();
    else
        showBesideCanvas(*dialog, workspace);
}

/// Delete takes a selected output off the model, as it does a selected node.
std::pair<const Edit&, const Entry&> meantBy(const Edit& edit, const Entry& entry, Page& page) {
    const Selection& selection = page.document().viewState().selection();
    const Value* value = selection.nodes.empty() ? page.document().model().find(selection.value) : nullptr;
    if (edit.id != "delete" || !value || value->outputOf.empty())
        return {edit, entry};
    const Edit& removal = editNamed("remove_output");
    return {removal, removal.entries.front()};
}

} // namespace

/// At the window's right, over the inspector, so that the canvas and its preview stay in sight.
void showBesideCanvas(QDialog& dialog, Workspace& workspace) {
    closeOtherPreviews(workspace, &dialog);
    dialog.adjustSize();
    const QRect frame = workspace.window()->geometry();
    dialog.move(std::max(frame.left(), frame.right() - dialog.width() - 16), frame.top() + 84);
    dialog.show();
}

void openForm(Workspace& workspace, Page& page, const Step& preset) {
    const Edit& edit = editNamed(preset.edit);
    if (whyNot(edit, edit.entries.front(), page.document().model(), page.document().viewState().selection()).empty())
        openDialog(workspace, page, edit, edit.entries.front(), preset);
}

QString actionIdOf(const std::string& edit, std::size_t entry) {
    return toQt(edit) + (entry == 0 ? "" : " " + QString::number(entry + 1));
}

void addEditEntries(QMenu* menu, Commands& commands, Workspace& workspace) {
    for (const Edit& edit : catalogue())
        for (const Entry& entry : edit.entries) {
            if (toQt(entry.menu) != menu->objectName())
                continue;
            if (entry.startsSection)
                menu->addSeparator();
            commands
                .add(
                    menu, actionIdOf(edit.id, static_cast<std::size_t>(&entry - edit.entries.data())),
                    toQt(entry.title), QKeySequence(toQt(entry.shortcut)),
                    [&workspace, &edit, &entry](Page& page) {
                        const auto [meant, form] = meantBy(edit, entry, page);
                        if (edit.id != "sort" || !page.document().orderState().storeGivenOrder())
                            openDialog(workspace, page, meant, form);
                    },
                    [&edit, &entry](Page& page) {
                        const auto [meant, form] = meantBy(edit, entry, page);
                        return toQt(
                            whyNot(meant, form, page.document().model(), page.document().viewState().selection()));
                    })
                ->setWhatsThis(toQt(entry.summary.empty() ? edit.summary : entry.summary));
        }
}

} // namespace netwright

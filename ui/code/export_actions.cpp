#include "ui/code/export_actions.h"

#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QFileInfo>
#include <QInputDialog>

namespace netwright {
namespace {

const QString placementFilter = "Placements (*.json)";

/// An empty device takes the nodes' own away.
void assignDevice(Document& document, std::span<const NodeId> nodes, const std::string& device) try {
    if (!device.empty())
        checkDevice(device);
    Devices placement = document.handWork().placement();
    for (const NodeId node : nodes)
        if (device.empty())
            placement.erase(node);
        else
            placement[node] = device;
    document.handWork().setPlacement(std::move(placement));
} catch (const Refusal& refusal) {
    document.messenger().reportFailure("No device was assigned", toQt(refusal.what()));
}

} // namespace

ExportRequest exportRequestFor(const Document& document, std::vector<NodeId> nodes) {
    ExportRequest wanted{document.orderState().ordering().value_or(ScheduleRequest{}), document.handWork().placement(),
                         std::move(nodes)};
    std::erase_if(wanted.placement, [&](const auto& entry) { return !document.model().find(entry.first); });
    return wanted;
}

void exportScript(QWidget* parent, Document& document, const std::vector<NodeId>& nodes) {
    const auto write = [owner = QPointer(&document), nodes](const QString& path) {
        if (!owner)
            return;
        const auto plan = [version = owner->version(), wanted = exportRequestFor(*owner, nodes),
                           target = toPath(path)](const std::stop_token& stop) {
            return std::vector{planScript(exportToPyTorch(version, wanted, stop), target)};
        };
        startWriting(*owner, owner->exportJob(), {"The script was not saved", plan, announceSaved(*owner)});
    };
    // Python cannot import a name with a hyphen in it.
    chooseTarget(parent, "Export as PyTorch", "Python (*.py)",
                 toFileStem(QFileInfo(document.name()).completeBaseName()).replace('-', '_') + ".py", write);
}

void chooseDevice(QWidget* parent, Document& document) {
    const std::vector<NodeId> nodes = document.viewState().selection().nodes;
    const Devices& placement = document.handWork().placement();
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Assign a Device");
    dialog->setLabelText(toQt(
        text("Where the PyTorch code runs {}.\nLeave it empty for wherever the inputs are.", countOf(nodes, "node"))));
    dialog->setComboBoxEditable(true);
    dialog->setComboBoxItems({"cuda:0", "cuda:1", "cpu", "mps", ""});
    dialog->setTextValue(!nodes.empty() && placement.contains(nodes.front()) ? toQt(placement.at(nodes.front()))
                                                                             : "cuda:0");
    QObject::connect(dialog, &QInputDialog::textValueSelected, &document, [&document, nodes](const QString& device) {
        assignDevice(document, nodes, device.trimmed().toLower().toStdString());
    });
    dialog->open();
}

void savePlacement(QWidget* parent, Document& document, const std::function<void()>& then) {
    const auto write = [&document, then](const QString& path) {
        const Devices placement = document.handWork().placement();
        const auto plan = [version = document.version(), placement, target = toPath(path)](const std::stop_token&) {
            return std::vector{planPlacement(version->model, placement, target)};
        };
        const auto done = [&document, placement, then](const FileStamps& files) {
            document.handWork().notePlacementInFile(placement);
            announceSaved(document)(files);
            then();
        };
        startWriting(document, document.exportJob(), {"The placement was not saved", plan, done});
    };
    chooseTarget(parent, "Save the Device Placement", placementFilter,
                 QFileInfo(document.name()).completeBaseName() + "-devices.json", write);
}

void openPlacement(QWidget* parent, Document& document) {
    const auto read = [&document](const QString& path) {
        document.exportJob().start([version = document.version(), source = toPath(path)](
                                       const std::stop_token&) { return readPlacement(version->model, source); },
                                   [&document](const Devices& placement) {
                                       document.handWork().setPlacement(placement);
                                       document.handWork().notePlacementInFile(placement);
                                       document.messenger().announce(toQt("Placed " + countOf(placement, "node")));
                                   },
                                   [&document](const QString& message) {
                                       document.messenger().reportFailure("The placement was not opened", message);
                                   });
    };
    const auto choose = [parent, read] { chooseFile(parent, "Open a Device Placement", placementFilter, read); };
    if (document.handWork().hasUnsavedPlacement())
        confirm(parent, "Open a Device Placement",
                "It replaces the devices that you have assigned, which are in no file.", "Replace Them", choose);
    else
        choose();
}

} // namespace netwright

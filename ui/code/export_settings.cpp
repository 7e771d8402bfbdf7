#include "ui/code/export_settings.h"

#include "core/base/error.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QFileInfo>
#include <QInputDialog>

namespace netwright {

ExportSettings& ExportSettings::of(Document& document) {
    auto* found = document.findChild<ExportSettings*>();
    return *(found ? found : new ExportSettings(document));
}

void ExportSettings::assign(std::span<const NodeId> nodes, const std::string& device) {
    if (!device.empty())
        checkDevice(device);
    for (const NodeId node : nodes)
        device.empty() ? void(m_placement.erase(node)) : void(m_placement[node] = device);
    Q_EMIT changed();
}

ExportRequest ExportSettings::request(std::vector<NodeId> nodes) const {
    ExportRequest wanted{m_document.ordering().value_or(ScheduleRequest{}), m_placement, std::move(nodes)};
    std::erase_if(wanted.placement, [this](const auto& entry) { return !m_document.model().find(entry.first); });
    return wanted;
}

void ExportSettings::chooseDevice(QWidget* parent) {
    const std::vector<NodeId> nodes = m_document.selection().nodes;
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Assign a Device");
    dialog->setLabelText(toQt(
        text("Where the PyTorch code runs {}.\nLeave it empty for wherever the inputs are.", countOf(nodes, "node"))));
    dialog->setComboBoxEditable(true);
    dialog->setComboBoxItems({"cuda:0", "cuda:1", "cpu", "mps", ""});
    dialog->setTextValue(!nodes.empty() && m_placement.contains(nodes.front()) ? toQt(m_placement.at(nodes.front()))
                                                                               : "cuda:0");
    connect(dialog, &QInputDialog::textValueSelected, this, [this, nodes](const QString& device) {
        try {
            assign(nodes, device.trimmed().toLower().toStdString());
        } catch (const Refusal& refusal) {
            Q_EMIT m_document.failed("No device was assigned", toQt(refusal.what()));
        }
    });
    dialog->open();
}

void ExportSettings::saveAs(QWidget* parent, const std::vector<NodeId>& nodes) {
    const auto write = [this, nodes](const QString& path) {
        m_saveJob.start(
            [version = m_document.version(), wanted = request(nodes),
             target = toPath(path)](const std::stop_token& stop) {
                const Script script = exportToPyTorch(version, wanted, stop);
                saveScript(script, target, stop);
                return !script.weights.empty();
            },
            [this, path](bool hasWeights) {
                Q_EMIT m_document.announced("Saved " + path + (hasWeights ? ", with its weights beside it" : ""));
            },
            [this](const QString& message) { Q_EMIT m_document.failed("The script was not saved", message); });
        Q_EMIT m_document.announced("Saving " + path + "…");
    };
    // Python cannot import a name with a hyphen in it.
    chooseTarget(parent, "Export as PyTorch", "Python (*.py)",
                 toFileStem(QFileInfo(m_document.name()).completeBaseName()).replace('-', '_') + ".py", write);
}

} // namespace netwright

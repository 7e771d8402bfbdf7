#pragma once

#include "core/codegen/pytorch.h"
#include "ui/document/document.h"

namespace netwright {

/// How one open model is written as PyTorch. It lasts as long as the document, and is no part of the model's file.
class ExportSettings : public QObject {
    Q_OBJECT

public:
    static ExportSettings& of(Document& document);

    const Devices& placement() const { return m_placement; }
    /// An empty device takes the nodes' own away. Refuses one that is no device.
    void assign(std::span<const NodeId> nodes, const std::string& device);
    /// For some nodes or, with none, the whole model; in the order that is on show.
    ExportRequest request(std::vector<NodeId> nodes) const;

    /// These two ask the user, without blocking.
    void chooseDevice(QWidget* parent);
    void saveAs(QWidget* parent, const std::vector<NodeId>& nodes);

Q_SIGNALS:
    void changed();

private:
    explicit ExportSettings(Document& document) : QObject(&document), m_document(document) {}

    Document& m_document;
    Devices m_placement;
    Job m_saveJob;
};

} // namespace netwright

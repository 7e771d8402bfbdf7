#pragma once

#include "core/edits/onnx/precision/search.h"
#include "ui/dialogs/form_dialog.h"

#include <QTreeWidget>

namespace netwright {

/// The form of `quantize`, with the layers coloured and listed by their own error. A click on one keeps it in float.
class QuantizeDialog : public FormDialog {
    Q_OBJECT

public:
    QuantizeDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent, const Step& preset);

protected:
    Step step() const override;
    void takePreview(const History::Entry& entry) override;

private:
    /// The arguments that the ranges and the errors depend on.
    std::string settings() const;
    void followForm();
    void measure(const Step& step);
    void listLayers(const std::vector<LayerError>& layers);
    void showKept();
    void toggle(const std::vector<NodeId>& nodes);
    void takeClickOnCanvas();

    QLabel* m_caption;
    QTreeWidget* m_list = new QTreeWidget;
    /// Worst first, as the list has them.
    std::vector<LayerError> m_layers;
    /// By the user, and by the user and the search together.
    NodeSet m_kept;
    NodeSet m_shownAsKept;
    std::string m_measuredSettings;
    std::optional<Argument> m_ranges;
    Job m_measuring{Job::Urgency::Spare};
    bool m_isRevealing = false;
};

} // namespace netwright

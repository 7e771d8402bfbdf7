#pragma once

#include "ui/dialogs/field.h"
#include "ui/dialogs/step_dialog.h"

#include <QFormLayout>

namespace netwright {

class OperatorField;

/// The dialog of any edit, made from its parameters.
class FormDialog : public StepDialog {
    Q_OBJECT

public:
    /// The arguments of `preset` go before those that the selection gives.
    FormDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent, const Step& preset = {});

Q_SIGNALS:
    void edited();

protected:
    Step step() const override;
    void takeNotes(std::vector<std::string>& notes) override;
    std::optional<Argument> argumentOf(std::string_view name) const;
    /// A hidden field gives no argument.
    void setFieldVisible(std::string_view name, bool isVisible);

private:
    void pickSelection();

    const Edit& m_edit;
    QFormLayout* m_form = new QFormLayout;
    /// The graph being looked at, for an edit that takes one.
    std::string m_graph;
    std::vector<std::pair<const Parameter*, Field*>> m_fields;
    OperatorField* m_operator = nullptr;
};

} // namespace netwright

#pragma once

#include "ui/dialogs/field.h"
#include "ui/dialogs/step_dialog.h"

namespace netwright {

class OperatorField;

/// The dialog of any edit, made from its parameters.
class FormDialog : public StepDialog {
    Q_OBJECT

public:
    FormDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent);

private:
    Step step() const override;
    void pickSelection();

    const Edit& m_edit;
    std::vector<std::pair<const Parameter*, Field*>> m_fields;
    OperatorField* m_operator = nullptr;
};

} // namespace netwright

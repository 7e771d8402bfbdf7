#pragma once

#include "core/analysis/inference/operators.h"
#include "ui/dialogs/field.h"

#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QScrollArea>

namespace netwright {

/// A searchable list of the operators in the model's opsets, with a form made from the chosen one's schema.
class OperatorField : public Field {
    Q_OBJECT

public:
    struct Start {
        std::string op;
        /// The node whose attributes and inputs the form starts from, if any.
        NodeId replaced;
        std::vector<std::string> inputs;
        /// The inputs before this one are not the user's to choose.
        std::size_t firstSlot = 0;
    };

    OperatorField(const Document& document, Start start);

    std::optional<Argument> argument() const override;
    Literals attributes() const;
    /// Nothing if they are those of the replaced node.
    std::optional<std::vector<std::string>> inputs() const;
    void pick(const std::vector<std::string>& values) override;
    bool isWide() const override { return true; }

private:
    struct Setting {
        Schema::Setting schema;
        QLineEdit* line;
        /// What the node has, for as long as the text is untouched.
        AttributeValue original;
    };

    void filter();
    void buildForm();
    void addInputLines(QFormLayout& form, const Schema* schema);
    const Schema* chosen() const;

    const Document& m_document;
    VersionPtr m_version;
    Operators m_operators;
    NodeId m_replaced;
    std::size_t m_firstSlot;
    /// By slot, from the first. It lasts while another operator is chosen.
    std::vector<std::string> m_inputs;
    std::vector<std::string> m_ownInputs;
    std::vector<QLineEdit*> m_inputLines;
    /// The last line takes any number of inputs.
    bool m_isVariadic = false;
    std::vector<const Schema*> m_shown;
    QLineEdit* m_search = new QLineEdit;
    QListWidget* m_list = new QListWidget;
    QScrollArea* m_form = new QScrollArea;
    std::vector<Setting> m_settings;
};

} // namespace netwright

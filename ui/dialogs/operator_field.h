#pragma once

#include "core/analysis/inference/operators.h"
#include "ui/dialogs/field.h"

#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QScrollArea>

namespace netwright {

/// A searchable list of the operators in the model's opsets, with a form made from the chosen one's schema.
class OperatorField : public Field {
    Q_OBJECT

public:
    /// `replaced` is the node whose attributes the form starts from, if any.
    OperatorField(VersionPtr version, GraphId graph, NodeId replaced, const std::string& start);

    std::optional<Argument> argument() const override;
    Literals attributes() const;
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
    const Schema* chosen() const;

    VersionPtr m_version;
    Operators m_operators;
    NodeId m_replaced;
    std::vector<const Schema*> m_shown;
    QLineEdit* m_search = new QLineEdit;
    QListWidget* m_list = new QListWidget;
    QScrollArea* m_form = new QScrollArea;
    std::vector<Setting> m_settings;
};

} // namespace netwright

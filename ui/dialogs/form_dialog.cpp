#include "ui/dialogs/form_dialog.h"

#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "ui/dialogs/operator_field.h"
#include "ui/text.h"

#include <QFormLayout>

namespace netwright {

namespace {

OperatorField::Start startOfOperator(const Step& step, const Entry& entry, const Selection& selection) {
    const auto op = step.arguments.find("op");
    const auto inputs = step.arguments.find("inputs");
    return {.op = op == step.arguments.end() ? "" : std::get<std::string>(op->second),
            .replaced = entry.selected == "node" ? selection.nodes.front() : NodeId{},
            .inputs = inputs == step.arguments.end() ? std::vector<std::string>()
                                                     : std::get<std::vector<std::string>>(inputs->second),
            .firstSlot = entry.selected == "after" ? 1U : 0U};
}

} // namespace

FormDialog::FormDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent, const Step& preset)
    : StepDialog(document, edit, entry, parent), m_edit(edit) {
    Step start = stepFor(edit, entry, document.model(), document.viewState().selection());
    for (const auto& [name, argument] : preset.arguments)
        start.arguments[name] = argument;
    if (std::ranges::contains(edit.parameters, ParameterType::Graph, &Parameter::type))
        m_graph = Addresses(document.model()).of(document.viewState().scope());
    if (document.orderState().ordering() && std::ranges::contains(entry.fields, "by"))
        start.arguments["by"] = std::string(orderNames()[static_cast<int>(document.orderState().ordering()->by)].id);

    if (!document.target().path().isEmpty() && std::ranges::contains(entry.fields, "target"))
        start.arguments.try_emplace("target", document.target().path().toStdString());

    body().addLayout(m_form);
    Field* firstToFill = nullptr;
    for (const std::string& name : entry.fields) {
        const Parameter& parameter = edit.parameter(name);
        if (parameter.type == ParameterType::Attributes || parameter.type == ParameterType::Inputs)
            continue;
        const auto given = start.arguments.find(name);
        Field* field = nullptr;
        if (parameter.type == ParameterType::Operator)
            field = m_operator =
                new OperatorField(document, startOfOperator(start, entry, document.viewState().selection()));
        else
            field = makeField(parameter, given == start.arguments.end() ? std::nullopt : std::optional(given->second),
                              document);
        if (field->isWide())
            m_form->addRow(field);
        else
            m_form->addRow(parameter.type == ParameterType::Flag ? "" : toQt(parameter.label), field);
        connect(field, &Field::changed, this, &FormDialog::previewSoon);
        connect(field, &Field::changed, this, &FormDialog::edited);
        m_fields.emplace_back(&parameter, field);
        const bool isFilled = parameter.type == ParameterType::NodeSpecs ? field->argument().has_value()
                                                                         : name == entry.selected && !field->isWide();
        if (!firstToFill && !isFilled && parameter.type != ParameterType::Flag)
            firstToFill = field;
    }
    if (firstToFill)
        firstToFill->setFocus(Qt::TabFocusReason);
    connect(&document.viewState(), &ViewState::selectionChanged, this, &FormDialog::pickSelection);
}

Step FormDialog::step() const {
    Step filled{m_edit.id};
    for (const auto& [parameter, field] : m_fields) {
        if (!m_form->isRowVisible(field))
            continue;
        // A parameter may be optional because another can take its place, but a form shows only one of the two.
        if (auto argument = field->argument())
            filled.arguments.emplace(parameter->name, std::move(*argument));
        else if (parameter->required || !(parameter->mayStayEmpty || parameter->type == ParameterType::Values ||
                                          parameter->type == ParameterType::Names))
            refuse("Still needed: {}.",
                   lowercase(parameter->help.substr(0, 1)) + parameter->help.substr(1, parameter->help.find(';') - 1));
    }
    if (m_operator)
        filled.arguments.emplace("attributes", m_operator->attributes());
    if (std::optional<std::vector<std::string>> inputs = m_operator ? m_operator->inputs() : std::nullopt)
        filled.arguments.emplace("inputs", std::move(*inputs));
    if (!m_graph.empty())
        filled.arguments.emplace("graph", m_graph);
    return filled;
}

void FormDialog::takeNotes(std::vector<std::string>& notes) {
    for (const auto& [parameter, field] : m_fields)
        field->takeNotes(notes);
}

std::optional<Argument> FormDialog::argumentOf(std::string_view name) const {
    return std::ranges::find(m_fields, name, [](const auto& entry) { return entry.first->name; })->second->argument();
}

void FormDialog::setFieldVisible(std::string_view name, bool isVisible) {
    m_form->setRowVisible(
        std::ranges::find(m_fields, name, [](const auto& entry) { return entry.first->name; })->second, isVisible);
}

void FormDialog::pickSelection() {
    Addresses addresses(document().model());
    std::vector<std::string> values;
    for (const ValueId value : resultsOf(document().model(), document().viewState().selection()))
        values.push_back(addresses.of(value));
    for (const auto& [parameter, field] : m_fields)
        if (!values.empty() && field->isAncestorOf(focusWidget()))
            field->pick(values);
}

} // namespace netwright

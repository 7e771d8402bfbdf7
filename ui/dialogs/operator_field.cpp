#include "ui/dialogs/operator_field.h"

#include "core/base/text.h"
#include "core/edits/parameters/typed_arguments.h"
#include "ui/dialogs/operator_text.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QFormLayout>

namespace netwright {
OperatorField::OperatorField(const Document& document, Start start)
    : m_document(document), m_version(document.version()), m_operators(m_version->model, document.viewState().scope()),
      m_replaced(start.replaced), m_firstSlot(start.firstSlot), m_inputs(std::move(start.inputs)) {
    if (const Node* node = m_version->model.find(m_replaced); node && m_inputs.empty()) {
        for (const ValueId input : node->inputs)
            m_inputs.push_back(input ? m_version->model.value(input).name : "");
        m_ownInputs = m_inputs;
    }
    m_search->setObjectName("op");
    m_search->setText(toQt(start.op));
    m_search->setAccessibleName("Search operators");
    m_search->setPlaceholderText("Search");
    forwardArrows(m_search, m_list);
    m_list->setAccessibleName("Operators");
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setFocusPolicy(Qt::ClickFocus);
    m_form->setWidgetResizable(true);
    m_form->setFrameShape(QFrame::NoFrame);
    m_form->setFocusPolicy(Qt::NoFocus);
    m_form->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(0, 0, 0, 0);
    grid->addWidget(m_search, 0, 0);
    grid->addWidget(m_list, 1, 0);
    grid->addWidget(m_form, 0, 1, 2, 1);
    grid->setColumnStretch(1, 1);
    m_search->setFixedWidth(180);
    m_list->setFixedWidth(180);
    setMinimumSize(560, 300);
    setFocusProxy(m_search);

    connect(m_search, &QLineEdit::textChanged, this, &OperatorField::filter);
    connect(m_list, &QListWidget::currentRowChanged, this, &OperatorField::buildForm);
    filter();
}

void OperatorField::filter() {
    const QString wanted = m_search->text().trimmed();
    m_shown = operatorsMatching(m_operators, wanted);
    {
        const QSignalBlocker quiet(m_list);
        m_list->clear();
        for (const Schema* schema : m_shown)
            m_list->addItem(toLine(schema->op.type) +
                            (m_operators.find(schema->op) ? "" : QString(" (opset %1)").arg(schema->since)));
        const Node* node = m_version->model.find(m_replaced);
        const auto own =
            std::ranges::find_if(m_shown, [&](const Schema* schema) { return node && schema->op == node->op; });
        m_list->setCurrentRow(!wanted.isEmpty()      ? 0
                              : own == m_shown.end() ? -1
                                                     : static_cast<int>(own - m_shown.begin()));
    }
    buildForm();
}

const Schema* OperatorField::chosen() const {
    return m_list->currentRow() < 0 ? nullptr : m_shown[m_list->currentRow()];
}

void OperatorField::buildForm() {
    m_settings.clear();
    auto* page = new QWidget;
    auto* form = new QFormLayout(page);
    form->setContentsMargins(8, 2, 2, 2);
    const Schema* schema = chosen();
    form->addRow(schema ? makeLabel(signatureOf(*schema), "heading")
                        : makeLabel(m_shown.empty() ? "No operator matches." : "Choose an operator.", "muted"));
    if (schema)
        form->addRow(makeLabel(firstSentenceOf(*schema), "muted"));
    addInputLines(*form, schema);
    if (schema) {
        if (std::ranges::any_of(schema->attributes, canBeTyped, &Schema::Setting::kind))
            form->addRow(makeLabel("Attributes", "heading"));
        const Node* node = m_version->model.find(m_replaced);
        for (const Schema::Setting& setting : schema->attributes) {
            if (!canBeTyped(setting.kind))
                continue;
            const Attribute* own = node ? findAttribute(node->attributes, setting.name) : nullptr;
            const bool carried = own && kindOf(own->value) == setting.kind && own->reference.empty();
            auto* line = new QLineEdit;
            line->setMaxLength(INT_MAX);
            line->setText(carried ? toQt(describe(own->value, SIZE_MAX)) : "");
            line->setObjectName(toQt("attribute " + setting.name));
            line->setAccessibleName(toQt(setting.name));
            line->setToolTip(toToolTip(toQt(setting.doc).simplified()));
            line->setPlaceholderText(toQt(kindOf(setting.fallback) != AttributeKind::None
                                              ? describe(setting.fallback)
                                              : std::string(describe(setting.kind))));
            QLabel* label = makeLabel(toLine(setting.name) + (setting.required ? " *" : ""));
            label->setWordWrap(false);
            label->setMinimumWidth(0);
            form->addRow(label, line);
            connect(line, &QLineEdit::textChanged, this, &Field::changed);
            m_settings.push_back({setting, line, carried ? own->value : AttributeValue()});
        }
    }
    m_form->setWidget(page);
    QWidget* previous = m_search;
    for (QLineEdit* line : m_inputLines)
        setTabOrder(std::exchange(previous, line), line);
    for (const Setting& setting : m_settings)
        setTabOrder(std::exchange(previous, setting.line), setting.line);
    Q_EMIT changed();
}

void OperatorField::addInputLines(QFormLayout& form, const Schema* schema) {
    // Of an operator that is not listed, nothing is known.
    std::vector<Schema::Slot> slots{{.name = "inputs", .variadic = true}};
    if (schema)
        slots = schema->inputs;
    m_isVariadic = !slots.empty() && slots.back().variadic;
    slots.erase(slots.begin(), slots.begin() + std::min<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(m_firstSlot),
                                                                        std::ssize(slots) - (m_isVariadic ? 1 : 0)));
    m_inputLines.clear();
    if (!schema && !m_shown.empty())
        return;
    if (!slots.empty())
        form.addRow(makeLabel(m_firstSlot == 0 ? "Inputs" : "Further inputs", "heading"));
    for (const Schema::Slot& slot : slots) {
        const std::size_t position = m_inputLines.size();
        const std::span<const std::string> given = std::span(m_inputs).subspan(std::min(position, m_inputs.size()));
        QLineEdit* line = m_inputLines.emplace_back(new QLineEdit);
        line->setMaxLength(INT_MAX);
        line->setText(toQt(given.empty() ? "" : slot.variadic ? formatList(given) : given.front()));
        line->setObjectName(toQt("input " + slot.name));
        line->setAccessibleName(toQt(slot.name));
        line->setToolTip(toToolTip(toQt(slot.doc).simplified()));
        line->setPlaceholderText(slot.optional   ? "Optional"
                                 : slot.variadic ? "Names or constants, or click edges"
                                                 : "A name or a constant, or click an edge");
        offerValueNames(line, m_document);
        QLabel* label = makeLabel(toLine(slot.name));
        label->setWordWrap(false);
        form.addRow(label, line);
        connect(line, &QLineEdit::textChanged, this, [this, position, isList = slot.variadic](const QString& typed) {
            m_inputs.resize(isList ? position : std::max(m_inputs.size(), position + 1));
            const std::string words = typed.trimmed().toStdString();
            try {
                isList ? m_inputs.append_range(parseInputs({&words, 1})) : void(m_inputs[position] = words);
            } catch (const Refusal&) {
                m_inputs.push_back(words);
            }
            Q_EMIT changed();
        });
    }
}

void OperatorField::pick(const std::vector<std::string>& values) {
    const auto focused = std::ranges::find(m_inputLines, window()->focusWidget());
    if (focused == m_inputLines.end())
        return;
    const bool appends = m_isVariadic && *focused == m_inputLines.back() && !(*focused)->text().isEmpty();
    (*focused)->setText((appends ? (*focused)->text() + ", " : "") + toQt(values.front()));
}

std::optional<std::vector<std::string>> OperatorField::inputs() const {
    std::vector<std::string> inputs = m_inputs;
    if (!m_isVariadic)
        inputs.resize(m_inputLines.size());
    while (!inputs.empty() && inputs.back().empty())
        inputs.pop_back();
    for (std::string& input : inputs)
        if (input.contains(',') && constantIn("[" + input + "]", true) && !constantIn(input, true))
            input = netwright::text("[{}]", input);
    return inputs == m_ownInputs ? std::nullopt : std::optional(inputs);
}

std::optional<Argument> OperatorField::argument() const {
    // A name that is not listed may be another runtime's operator.
    const std::string name = chosen() ? chosen()->op.qualified() : m_search->text().trimmed().toStdString();
    return name.empty() ? std::nullopt : std::optional<Argument>(name);
}

Literals OperatorField::attributes() const {
    Literals literals;
    for (const auto& [setting, line, original] : m_settings) {
        if (kindOf(original) != AttributeKind::None && line->text() == toQt(describe(original, SIZE_MAX)))
            literals.emplace(setting.name, original);
        else if (!line->text().trimmed().isEmpty())
            literals.emplace(setting.name, parseLiteral(line->text().toStdString(), setting.kind));
    }
    return literals;
}

} // namespace netwright

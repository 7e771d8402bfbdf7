#include "ui/dialogs/operator_field.h"

#include "core/base/text.h"
#include "core/edits/parameters/typed_arguments.h"
#include "ui/dialogs/operator_text.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QFormLayout>

namespace netwright {
OperatorField::OperatorField(VersionPtr version, GraphId graph, NodeId replaced, const std::string& start)
    : m_version(std::move(version)), m_operators(m_version->model, graph), m_replaced(replaced) {
    m_search->setObjectName("op");
    m_search->setText(toQt(start));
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
    setMinimumSize(480, 250);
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
    if (schema) {
        form->addRow(makeLabel(firstSentenceOf(*schema), "muted"));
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
    for (const Setting& setting : m_settings)
        setTabOrder(std::exchange(previous, setting.line), setting.line);
    Q_EMIT changed();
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

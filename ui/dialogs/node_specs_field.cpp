#include "core/analysis/operators.h"
#include "core/analysis/perimeter.h"
#include "core/base/error.h"
#include "core/edits/recipe.h"
#include "ui/dialogs/field.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QCompleter>
#include <QGridLayout>
#include <QLineEdit>

namespace netwright {
namespace {

std::string namesOf(const Model& model, std::span<const Crossing> side) {
    std::vector<std::string> names;
    for (const ValueId value : valuesOf(side))
        names.push_back(model.value(value).name);
    return formatList(names);
}

/// A row for each new node. The first starts out wired to the selection's perimeter.
class NodeSpecsField : public Field {
public:
    explicit NodeSpecsField(Document& document) {
        const Model& model = document.model();
        const Operators operators(model, document.scope());
        for (const Schema* schema : operators.all())
            m_operators.push_back(toQt(schema->op.qualified()));
        const Perimeter perimeter =
            findPerimeter(model, document.topology(), document.selection().nodes, Constants::AsWeights);
        const QString entering = toQt(namesOf(model, perimeter.inputs));
        const QString leaving = toQt(namesOf(model, perimeter.outputs));

        for (int column = 0; const char* heading : headings) {
            m_grid->addWidget(makeLabel(heading, "muted"), 0, column);
            m_grid->setColumnStretch(column, column == Inputs || column == Outputs ? 3 : 2);
            ++column;
        }
        auto* add = new QPushButton("Add a Node");
        add->setAutoDefault(false);
        QLabel* hint = makeLabel("Enters: " + entering.left(300) + "\nLeaves: " + leaving.left(300), "muted");
        hint->setTextInteractionFlags(Qt::TextSelectableByMouse);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(0, 0, 0, 0);
        column->addLayout(m_grid);
        column->addWidget(add, 0, Qt::AlignLeft);
        column->addWidget(hint);
        column->addStretch();
        setMinimumWidth(620);
        addRow(entering, leaving);
        setFocusProxy(m_rows.front()[Op]);

        // The usual next node continues the chain, so it takes over the last one's outputs.
        connect(add, &QPushButton::clicked, this, [this] {
            const QString link = QString("t%1").arg(m_rows.size());
            const QString outputs = m_rows.back()[Outputs]->text();
            m_rows.back()[Outputs]->setText(link);
            addRow(link, outputs);
            m_rows.back()[Op]->setFocus();
        });
    }

    std::optional<Argument> argument() const override {
        static const Parameter attributes{"attributes", ParameterType::Attributes};
        std::vector<NodeSpec> specs;
        for (const Row& row : m_rows) {
            const auto words = [&](Column column) { return std::vector{row[column]->text().trimmed().toStdString()}; };
            if (!words(Op).front().empty())
                specs.push_back({words(Op).front(), parseList(words(Inputs)), parseList(words(Outputs)),
                                 std::get<Literals>(parseArgument(attributes, words(Attributes)))});
        }
        return specs.empty() ? std::nullopt : std::optional<Argument>(specs);
    }

    bool isWide() const override { return true; }

private:
    enum Column { Op, Inputs, Outputs, Attributes };
    using Row = std::array<QLineEdit*, 4>;
    static constexpr std::array headings{"Operator", "Inputs", "Outputs", "Attributes"};

    void addRow(const QString& inputs, const QString& outputs) {
        const Row& row =
            m_rows.emplace_back(Row{new QLineEdit, new QLineEdit(inputs), new QLineEdit(outputs), new QLineEdit});
        auto* completer = new QCompleter(m_operators, row[Op]);
        completer->setCaseSensitivity(Qt::CaseInsensitive);
        row[Op]->setCompleter(completer);
        row[Attributes]->setPlaceholderText("axis=1");
        for (int column = 0; QLineEdit* line : row) {
            line->setAccessibleName(QString("%1 %2").arg(headings.at(column)).arg(m_rows.size()));
            m_grid->addWidget(line, static_cast<int>(m_rows.size()), column++);
            connect(line, &QLineEdit::textChanged, this, &Field::changed);
        }
    }

    QStringList m_operators;
    QGridLayout* m_grid = new QGridLayout;
    std::vector<Row> m_rows;
};

} // namespace

Field* makeNodeSpecsField(Document& document) {
    return new NodeSpecsField(document);
}

} // namespace netwright

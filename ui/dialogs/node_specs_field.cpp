#include "core/analysis/inference/operators.h"
#include "core/analysis/query/perimeter.h"
#include "core/base/text.h"
#include "core/edits/parameters/kinds.h"
#include "core/edits/parameters/typed_arguments.h"
#include "ui/dialogs/field.h"
#include "ui/dialogs/operator_text.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QCompleter>
#include <QGridLayout>
#include <QLineEdit>
#include <QScrollArea>

namespace netwright {
namespace {

std::vector<std::string> namesOf(const Model& model, std::span<const Crossing> side) {
    std::vector<std::string> names;
    for (const ValueId value : valuesOf(side))
        names.push_back(model.value(value).name);
    return names;
}

/// A row for each node. One with no operator is left out.
class NodeSpecsField : public Field {
public:
    NodeSpecsField(const Parameter& parameter, std::vector<NodeSpec> start, Document& document)
        : m_label(start.empty() ? "" : toQt(parameter.label)) {
        const Model& model = document.model();
        const Operators operators(model, document.viewState().scope());
        for (const Schema* schema : operatorsMatching(operators, ""))
            m_operators.push_back(toQt(schema->op.qualified()));

        for (int column = 0; const char* heading : headings) {
            m_grid->addWidget(makeLabel(heading, "muted"), 0, column);
            m_grid->setColumnStretch(column, column == Inputs || column == Outputs ? 3 : 2);
            ++column;
        }
        auto* rows = new QWidget;
        auto* stack = new QVBoxLayout(rows);
        stack->setContentsMargins(0, 0, 0, 0);
        stack->addLayout(m_grid);
        stack->addStretch();
        m_scroller->setWidget(rows);
        m_scroller->setWidgetResizable(true);
        m_scroller->setFrameShape(QFrame::NoFrame);
        m_scroller->setFocusPolicy(Qt::NoFocus);
        auto* add = new QPushButton("Add a Node");
        add->setProperty("role", "link");
        add->setAutoDefault(false);
        auto* top = new QHBoxLayout;
        top->addWidget(makeLabel(toQt(parameter.label), "heading"), 1);
        top->addWidget(add);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(0, 0, 0, 0);
        column->addLayout(top);
        column->addWidget(m_scroller);
        setMinimumWidth(start.empty() ? 620 : 460);

        if (start.empty()) {
            const Perimeter perimeter = findPerimeter(model, document.viewState().topology(),
                                                      document.viewState().selection().nodes, Constants::AsWeights);
            start = {{"", namesOf(model, perimeter.inputs), namesOf(model, perimeter.outputs)}};
            QLabel* hint = makeLabel("Enters: " + toQt(formatList(start[0].inputs)).left(300) +
                                         "\nLeaves: " + toQt(formatList(start[0].outputs)).left(300),
                                     "muted");
            hint->setTextInteractionFlags(Qt::TextSelectableByMouse);
            column->addWidget(hint);
        }
        for (const NodeSpec& spec : start)
            addRow(toQt(spec.op), toQt(formatList(spec.inputs)), toQt(formatList(spec.outputs)));
        setFocusProxy(m_rows.front()[Op]);
        // The usual next node continues the chain, so it takes over the last one's outputs.
        connect(add, &QPushButton::clicked, this, [this] {
            const QString link = QString(m_label.isEmpty() ? "t%1" : "n%1").arg(m_rows.size());
            const QString outputs = m_rows.back()[Outputs]->text();
            m_rows.back()[Outputs]->setText(link);
            addRow("", link, outputs);
            m_rows.back()[Op]->setFocus();
        });
    }

    std::optional<Argument> argument() const override {
        static const Parameter attributes{"attributes", ParameterType::Attributes};
        std::vector<NodeSpec> specs;
        for (const Row& row : m_rows) {
            const auto words = [&](Column column) { return std::vector{row[column]->text().trimmed().toStdString()}; };
            if (!words(Op).front().empty())
                specs.push_back({words(Op).front(), inputsFrom(words(Inputs)), parseList(words(Outputs)),
                                 std::get<Literals>(parseArgument(attributes, words(Attributes)))});
        }
        return specs.empty() ? std::nullopt : std::optional<Argument>(specs);
    }
    bool isWide() const override { return true; }

private:
    enum Column { Op, Inputs, Outputs, Attributes };
    using Row = std::array<QLineEdit*, 4>;
    static constexpr std::array headings{"Operator", "Inputs", "Outputs", "Attributes"};

    /// In a pattern, a number could otherwise be a name.
    std::vector<std::string> inputsFrom(std::span<const std::string> words) const {
        std::vector<std::string> inputs = parseInputs(words);
        for (std::string& input : inputs)
            if (!m_label.isEmpty() && !input.starts_with('=') && constantIn(input, true))
                input.insert(0, "=");
        return inputs;
    }

    void addRow(const QString& op, const QString& inputs, const QString& outputs) {
        constexpr int mostRowsInView = 6;
        const Row& row =
            m_rows.emplace_back(Row{new QLineEdit(op), new QLineEdit(inputs), new QLineEdit(outputs), new QLineEdit});
        auto* completer = new QCompleter(m_operators, row[Op]);
        completer->setCaseSensitivity(Qt::CaseInsensitive);
        row[Op]->setCompleter(completer);
        row[Attributes]->setPlaceholderText("name=value");
        const int count = static_cast<int>(m_rows.size());
        for (int column = 0; QLineEdit* line : row) {
            line->setAccessibleName(QString("%1 %2 %3").arg(m_label, headings.at(column)).arg(count).trimmed());
            m_grid->addWidget(line, count, column++);
            connect(line, &QLineEdit::textChanged, this, &Field::changed);
        }
        m_scroller->setFixedHeight(fontMetrics().height() + 6 +
                                   std::min(count, mostRowsInView) * (fontMetrics().height() + 22));
    }

    /// Tells the rows of two such fields on one form apart.
    QString m_label;
    QStringList m_operators;
    QScrollArea* m_scroller = new QScrollArea;
    QGridLayout* m_grid = new QGridLayout;
    std::vector<Row> m_rows;
};

} // namespace

Field* makeNodeSpecsField(const Parameter& parameter, std::vector<NodeSpec> start, Document& document) {
    return new NodeSpecsField(parameter, std::move(start), document);
}

} // namespace netwright

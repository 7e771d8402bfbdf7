#include "ui/dialogs/field.h"

#include "core/base/text.h"
#include "core/edits/parameters/kinds.h"
#include "core/edits/parameters/typed_arguments.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QCheckBox>
#include <QComboBox>
#include <QCompleter>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QSpinBox>

namespace netwright {
namespace {

template <class T>
T startOf(const std::optional<Argument>& start) {
    return start ? std::get<T>(*start) : T{};
}

/// A field that is one control.
template <class Control>
class SimpleField : public Field {
protected:
    explicit SimpleField(const Parameter& parameter) {
        auto* row = new QHBoxLayout(this);
        row->setContentsMargins(0, 0, 0, 0);
        row->addWidget(m_control, 1);
        m_control->setObjectName(toQt(parameter.name));
        m_control->setAccessibleName(toQt(parameter.label));
        m_control->setToolTip(toToolTip(toQt(parameter.help)));
        setFocusProxy(m_control);
    }

    Control* m_control = new Control;
};

class FlagField : public SimpleField<QCheckBox> {
public:
    FlagField(const Parameter& parameter, bool checked) : SimpleField(parameter) {
        m_control->setText(toQt(parameter.label));
        m_control->setChecked(checked);
        connect(m_control, &QCheckBox::toggled, this, &Field::changed);
    }
    std::optional<Argument> argument() const override { return m_control->isChecked(); }
};

class IntegerField : public SimpleField<QSpinBox> {
public:
    IntegerField(const Parameter& parameter, std::int64_t start) : SimpleField(parameter) {
        m_control->setRange(INT_MIN, INT_MAX);
        m_control->setValue(static_cast<int>(std::clamp<std::int64_t>(start, INT_MIN, INT_MAX)));
        m_control->selectAll();
        connect(m_control, &QSpinBox::valueChanged, this, &Field::changed);
    }
    std::optional<Argument> argument() const override { return std::int64_t{m_control->value()}; }
};

class ChoiceField : public SimpleField<QComboBox> {
public:
    ChoiceField(const Parameter& parameter, const std::string& start) : SimpleField(parameter) {
        if (parameter.mayStayEmpty)
            m_control->addItem(parameter.example.empty() ? "as it is" : toQt(parameter.example), true);
        for (const std::string& choice : parameter.choices)
            m_control->addItem(toQt(choice));
        m_control->setCurrentText(toQt(start));
        connect(m_control, &QComboBox::currentIndexChanged, this, &Field::changed);
    }
    std::optional<Argument> argument() const override {
        return m_control->currentData().toBool() ? std::nullopt
                                                 : std::optional<Argument>(m_control->currentText().toStdString());
    }
};

/// Nodes come from the selection, and are only shown.
class NodesField : public SimpleField<QLineEdit> {
public:
    NodesField(const Parameter& parameter, const Argument& nodes) : SimpleField(parameter) {
        const auto names = parameter.type == ParameterType::Node ? std::vector{std::get<std::string>(nodes)}
                                                                 : std::get<std::vector<std::string>>(nodes);
        m_nodes = nodes;
        const std::string count = names.size() > 1 ? countOf(names, "node") + ": " : "";
        m_control->setText(toLine(count + listed(names)));
        m_control->setCursorPosition(0);
        m_control->setReadOnly(true);
        m_control->setFocusPolicy(Qt::NoFocus);
    }
    std::optional<Argument> argument() const override { return m_nodes; }

private:
    Argument m_nodes;
};

std::string spell(const Argument& argument) {
    if (const auto* list = std::get_if<std::vector<std::string>>(&argument))
        return formatList(*list);
    return std::holds_alternative<double>(argument) ? text("{}", std::get<double>(argument))
                                                    : std::get<std::string>(argument);
}

QString exampleFor(const Parameter& parameter) {
    const std::string_view example = parameter.example.empty() ? kindOf(parameter).example : parameter.example;
    return example.empty() && parameter.mayStayEmpty ? "Optional" : toQt(example);
}

/// Whatever is typed on one line.
class LineField : public SimpleField<QLineEdit> {
public:
    LineField(const Parameter& parameter, const std::optional<Argument>& start, const Document& document)
        : SimpleField(parameter), m_parameter(parameter) {
        m_control->setMaxLength(INT_MAX);
        m_control->setText(toQt(start ? spell(*start) : ""));
        m_control->setPlaceholderText(exampleFor(parameter));
        connect(m_control, &QLineEdit::textChanged, this, &Field::changed);
        if (takesValues()) {
            m_control->setPlaceholderText(
                isList() ? parameter.required ? "Names, or click edges" : "Optional: names, or click edges"
                : parameter.type == ParameterType::Input ? "A name or a constant, or click an edge"
                                                         : "Type a name, or click an edge");
            offerValueNames(m_control, document);
        }
        if (kindOf(parameter).refersTo == ParameterKind::Refers::Files &&
            kindOf(parameter).words == ParameterKind::Words::One) {
            auto* button = new QPushButton("Browse…");
            button->setAutoDefault(false);
            layout()->addWidget(button);
            connect(button, &QPushButton::clicked, this, [this] { browse(); });
        }
    }

    std::optional<Argument> argument() const override {
        const std::string typed = m_control->text().toStdString();
        return typed.empty() ? std::nullopt : std::optional(parseArgument(m_parameter, {&typed, 1}));
    }

    void pick(const std::vector<std::string>& values) override {
        if (!takesValues())
            return;
        std::vector<std::string> all = split(m_control->text().toStdString(), ',');
        all.append_range(values);
        m_control->setText(toQt(isList() ? formatList(all) : values.front()));
    }

private:
    void browse() {
        const auto take = [this](const QString& path) { m_control->setText(path); };
        if (m_parameter.type == ParameterType::Array)
            chooseFile(this, "Choose an Array", "NumPy arrays (*.npy)", take);
        else if (m_parameter.type == ParameterType::Samples)
            chooseFolder(this, "Choose a Folder of Samples", take);
        else if (m_parameter.type == ParameterType::Target)
            chooseTargetFile(this, take);
        else
            chooseModels(this, "Choose a Model", [take](const QStringList& paths) { take(paths.front()); });
    }

    bool isList() const { return m_parameter.type == ParameterType::Values; }
    bool takesValues() const {
        return isList() || m_parameter.type == ParameterType::Value || m_parameter.type == ParameterType::Input;
    }

    const Parameter& m_parameter;
};

/// The graph's outputs to tick, and any other values that are added to them.
class OutputsField : public Field {
public:
    OutputsField(const Parameter& parameter, const std::vector<std::string>& start, const Document& document) {
        m_list->setObjectName(toQt(parameter.name));
        m_list->setAccessibleName(toQt(parameter.label));
        m_list->setTextElideMode(Qt::ElideMiddle);
        m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        for (const std::string& address : start)
            itemFor(address)->setCheckState(Qt::Checked);
        Addresses addresses(document.model());
        for (const Port& port : document.model().graph(document.viewState().scope()).outputs)
            itemFor(addresses.of(port.value));
        auto* other = new QLineEdit;
        other->setAccessibleName("Another value");
        other->setPlaceholderText("Add another value: type its name, or click its edge");
        offerValueNames(other, document);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(0, 0, 0, 0);
        column->addWidget(m_list);
        column->addWidget(other);
        setFocusProxy(m_list);

        connect(m_list, &QListWidget::itemChanged, this, &Field::changed);
        connect(
            other->completer(), qOverload<const QString&>(&QCompleter::activated), this,
            [this, other](const QString& name) {
                pick({name.toStdString()});
                other->clear();
            },
            Qt::QueuedConnection);
    }

    std::optional<Argument> argument() const override {
        std::vector<std::string> ticked;
        for (int row = 0; row < m_list->count(); ++row)
            if (m_list->item(row)->checkState() == Qt::Checked)
                ticked.push_back(m_list->item(row)->data(Qt::UserRole).toByteArray().toStdString());
        return ticked.empty() ? std::nullopt : std::optional<Argument>(ticked);
    }

    void pick(const std::vector<std::string>& values) override {
        for (const std::string& address : values)
            itemFor(address)->setCheckState(Qt::Checked);
        m_list->scrollToItem(itemFor(values.back()));
    }

    bool isWide() const override { return true; }

private:
    QListWidgetItem* itemFor(const std::string& address) {
        QListWidgetItem*& item = m_items[address];
        if (!item) {
            item = new QListWidgetItem(toLine(address), m_list);
            item->setData(Qt::UserRole, QByteArray::fromStdString(address));
            item->setCheckState(Qt::Unchecked);
        }
        return item;
    }

    QListWidget* m_list = new QListWidget;
    std::map<std::string, QListWidgetItem*> m_items;
};

} // namespace

void chooseTargetFile(QWidget* parent, const std::function<void(const QString&)>& chosen) {
    chooseFile(parent, "Choose a Target", "Targets (*.json *.txt *.csv);;All files (*)", chosen);
}

void offerValueNames(QLineEdit* line, const Document& document) {
    QStringList names;
    const Model& model = document.model();
    for (const ValueId id : model.allValues())
        if (const Value& value = model.value(id);
            value.isDefined() && model.encloses(value.graph, document.viewState().scope()))
            names.push_back(toQt(value.name));
    auto* completer = new QCompleter(names, line);
    completer->setCaseSensitivity(Qt::CaseInsensitive);
    completer->setFilterMode(Qt::MatchContains);
    line->setCompleter(completer);
}

Field* makeField(const Parameter& parameter, const std::optional<Argument>& start, Document& document) {
    switch (parameter.type) {
    case ParameterType::Flag: return new FlagField(parameter, startOf<bool>(start));
    case ParameterType::Integer:
        if (parameter.mayStayEmpty)
            return new LineField(parameter, std::nullopt, document);
        return new IntegerField(parameter, startOf<std::int64_t>(start));
    case ParameterType::Choices: return makeChoicesField(parameter, startOf<std::vector<std::string>>(start));
    case ParameterType::SizesByName: return makeSizesField(document.model());
    case ParameterType::Choice: return new ChoiceField(parameter, startOf<std::string>(start));
    case ParameterType::NodeSpecs:
        return makeNodeSpecsField(parameter, startOf<std::vector<NodeSpec>>(start), document);
    case ParameterType::Outputs: return new OutputsField(parameter, startOf<std::vector<std::string>>(start), document);
    case ParameterType::Node:
    case ParameterType::Nodes: return new NodesField(parameter, start.value());
    default: return new LineField(parameter, start, document);
    }
}

} // namespace netwright

#include "ui/debug/inputs_dialog.h"

#include "ui/debug/images.h"
#include "ui/debug/run_actions.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QRegularExpressionValidator>
#include <QScrollArea>

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

constexpr std::int64_t megabyte = 1'000'000;
constexpr int labelWidth = 170;

QLabel* labelFor(const QString& name) {
    QLabel* label = makeLabel();
    label->setText(label->fontMetrics().elidedText(name, Qt::ElideMiddle, labelWidth));
    label->setToolTip(toToolTip(name));
    label->setWordWrap(false);
    label->setFixedWidth(labelWidth);
    return label;
}

void addRow(QFormLayout* form, const QString& name, QWidget* field) {
    field->setAccessibleName(name);
    form->addRow(labelFor(name), field);
}

} // namespace

InputsDialog::InputsDialog(Document& document, QWidget* parent)
    : QDialog(parent), m_document(document), m_complaint(makeLabel({}, "danger")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Inputs and Steps");
    auto* content = new QWidget;
    content->setLayout(m_sections);
    m_sections->setContentsMargins(0, 0, 8, 0);
    // With a cache for each layer, the inputs would push all else out of sight.
    const bool hasMany = fedInputs(document.model(), document.model().root).size() > 6;
    hasMany ? addSizes() : addSources();
    addSteps();
    hasMany ? addSources() : addSizes();
    addPictureOptions();
    addRunOptions();
    m_sections->addStretch();
    auto* scroller = new QScrollArea;
    scroller->setAccessibleName("Inputs and dimensions");
    scroller->setWidget(content);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);

    auto* run = new QPushButton("Run");
    auto* cancel = new QPushButton("Cancel");
    run->setObjectName("runWithInputs");
    run->setProperty("role", "primary");
    run->setDefault(true);
    m_complaint->setObjectName("complaint");
    m_complaint->hide();
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(new BusyBar(m_job, "Reading…"));
    buttons->addStretch();
    buttons->addWidget(run);
    buttons->addWidget(cancel);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(scroller, 1);
    layout->addWidget(m_complaint);
    layout->addLayout(buttons);
    resize(680, std::min(content->sizeHint().height() + 90, parent->window()->height() - 60));

    connect(run, &QPushButton::clicked, this, &InputsDialog::confirm);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(&document, &Document::versionChanged, this, &QDialog::reject);
    refreshPlaceholders();
}

QFormLayout* InputsDialog::addSection(const QString& heading) {
    if (!m_sections->isEmpty())
        m_sections->addSpacing(8);
    m_sections->addWidget(makeLabel(heading, "heading"));
    auto* form = new QFormLayout;
    m_sections->addLayout(form);
    return form;
}

QLayout* InputsDialog::withBrowsing(QLineEdit* line, const QString& filter) {
    auto* browse = new QPushButton("Browse…");
    browse->setAutoDefault(false);
    browse->setAccessibleName("Browse for " + line->accessibleName());
    connect(browse, &QPushButton::clicked, this, [this, line, filter] {
        chooseFile(this, "Choose a File", filter, [line](const QString& path) { line->setText(path); });
    });
    auto* row = new QHBoxLayout;
    row->addWidget(line, 1);
    row->addWidget(browse);
    return row;
}

void InputsDialog::addSources() {
    const InputChoices& before = m_document.debugger().inputs();
    const Model& model = m_document.model();
    QFormLayout* form = addSection("Inputs");
    form->addRow(makeLabel("Choose an image or an array, or type numbers. What stays empty is generated.", "muted"));
    m_file->setAccessibleName("All from one file");
    m_file->setPlaceholderText("an .npz file, by name or position");
    m_file->setText(before.files.empty() ? "" : toQt(before.files.front()));
    form->addRow(labelFor(m_file->accessibleName()), withBrowsing(m_file, inputFileFilter));
    connect(m_file, &QLineEdit::textChanged, this, &InputsDialog::refreshPlaceholders);
    for (const ValueId input : fedInputs(model, model.root)) {
        const Value& value = model.value(input);
        auto* line =
            new QLineEdit(before.sources.contains(value.name) ? toQt(before.sources.at(value.name).typed) : "");
        line->setAccessibleName(toLine(value.name));
        line->setToolTip(toToolTip(toQt("The model expects " + describe(value.declared))));
        form->addRow(labelFor(toLine(value.name)), withBrowsing(line, inputFileFilter));
        m_sources.emplace_back(input, line);
    }
}

void InputsDialog::addSizes() {
    constexpr std::size_t mostShown = 200;
    const InputChoices& before = m_document.debugger().inputs();
    QFormLayout* form = addSection("Generated inputs");
    const SampleInputs samples(m_document.model(), {});
    for (const std::string& name : samples.openSizes() | std::views::keys | std::views::take(mostShown)) {
        auto* line = new QLineEdit(before.sizes.contains(name) ? QString::number(before.sizes.at(name)) : "");
        line->setValidator(new QRegularExpressionValidator(QRegularExpression("[0-9]{0,12}"), line));
        addRow(form, toLine(name), line);
        m_sizes.emplace_back(name, line);
        connect(line, &QLineEdit::textEdited, this, &InputsDialog::refreshPlaceholders);
    }
    m_seed->setRange(0, INT_MAX);
    m_seed->setValue(static_cast<int>(before.seed));
    addRow(form, "Seed", m_seed);
}

void InputsDialog::addSteps() {
    constexpr std::size_t mostListed = 8;
    const StepPlan& before = m_document.debugger().inputs().steps;
    const Model& model = m_document.model();
    QFormLayout* form = addSection("Several steps");
    m_steps->setRange(1, 1'000'000);
    m_steps->setValue(static_cast<int>(before.count));
    addRow(form, "Steps", m_steps);
    const std::vector<FeedBack> proposed = proposeFeedBack(model);
    form->addRow(makeLabel(
        toLine(text("{}State starts as zeros. Data with one more first axis gives a slice to each step.",
                    proposed.empty() ? ""
                                     : "With several steps, it proposes to feed " + describe(proposed, model) + ". ")),
        "muted"));
    const std::vector<ValueId> inputs = fedInputs(model, model.root);
    const std::vector<ValueId> outputs = valuesOf(model.graph(model.root).outputs);
    for (const ValueId input : inputs) {
        const auto pair = std::ranges::find(proposed, input, &FeedBack::input);
        // A cache for each layer is taken as proposed.
        if (pair != proposed.end() ? proposed.size() > mostListed : inputs.size() - proposed.size() > mostListed)
            continue;
        const std::string& name = model.value(input).name;
        const std::string source = before.feedBack ? (before.feedBack->contains(name) ? before.feedBack->at(name) : "")
                                   : pair == proposed.end() ? ""
                                                            : model.value(pair->output).name;
        auto* choice = new QComboBox;
        choice->addItem("is not fed back");
        for (const ValueId output : outputs)
            if (!conflicts(model.value(input).declared, model.value(output).declared))
                choice->addItem("from " + toLine(model.value(output).name), toQt(model.value(output).name));
        choice->setCurrentIndex(std::max(choice->findData(toQt(source)), 0));
        choice->setAccessibleName("Feed back to " + toLine(name));
        form->addRow(labelFor(toLine(name)), choice);
        const auto offer = [form, choice](int count) { form->setRowVisible(choice, count > 1 && choice->count() > 1); };
        offer(m_steps->value());
        connect(m_steps, &QSpinBox::valueChanged, choice, offer);
        connect(choice, &QComboBox::activated, this, &InputsDialog::refreshPlaceholders);
        m_feedBack.emplace_back(input, choice);
    }
    connect(m_steps, &QSpinBox::valueChanged, this, &InputsDialog::refreshPlaceholders);
}

StepPlan InputsDialog::steps() const {
    if (m_steps->value() == 1)
        return {};
    const Model& model = m_document.model();
    std::map<std::string, std::string> pairs;
    for (const auto& [input, output] : proposeFeedBack(model))
        pairs[model.value(input).name] = model.value(output).name;
    for (const auto& [input, choice] : m_feedBack) {
        pairs.erase(model.value(input).name);
        if (choice->currentIndex() > 0)
            pairs[model.value(input).name] = choice->currentData().toString().toStdString();
    }
    return {m_steps->value(), pairs};
}

void InputsDialog::addPictureOptions() {
    const PictureOptions& before = m_document.debugger().inputs().picture;
    m_layout->addItems({"From the shape", "Channels first (NCHW)", "Channels last (NHWC)"});
    m_scaling->addItems({"From the type", "ImageNet's mean and deviation", "0 to 1", "−1 to 1", "0 to 255"});
    m_layout->setCurrentIndex(static_cast<int>(before.layout));
    m_scaling->setCurrentIndex(static_cast<int>(before.scaling));
    m_fit->addItems({"Cover, and keep the middle", "Letterbox, between grey bars", "Stretch"});
    m_fit->setCurrentIndex(static_cast<int>(before.fit));
    for (const auto& [line, numbers] : {std::pair(m_means, before.means), std::pair(m_deviations, before.deviations)}) {
        line->setPlaceholderText("your own, as in 0.5, 0.5, 0.5");
        line->setText(numbers.empty() ? "" : toQt(describe(AttributeValue(numbers))));
    }
    m_blueFirst->setChecked(before.blueFirst);
    const bool takesPictures = std::ranges::any_of(m_sources | std::views::keys, [this](ValueId input) {
        return m_document.model().value(input).declared.shape.value_or(Shape{}).size() >= 3;
    });
    for (QWidget* field :
         std::initializer_list<QWidget*>{m_layout, m_fit, m_scaling, m_means, m_deviations, m_blueFirst})
        field->setVisible(takesPictures);
    if (!takesPictures)
        return;
    QFormLayout* form = addSection("Pictures");
    addRow(form, "Layout", m_layout);
    addRow(form, "Fit", m_fit);
    addRow(form, "Normalisation", m_scaling);
    addRow(form, "Mean", m_means);
    addRow(form, "Deviation", m_deviations);
    form->addRow(labelFor(""), m_blueFirst);
}

void InputsDialog::addRunOptions() {
    const RunOptions& before = m_document.debugger().options();
    QFormLayout* form = addSection("Running");
    m_optimize->setChecked(before.optimize);
    m_budget->setRange(1, 1'000'000);
    m_budget->setSuffix(" MB");
    m_budget->setValue(static_cast<int>(before.budget / megabyte));
    m_budget->setToolTip("Values that do not fit are computed again when you look at them");
    m_timeLimit->setRange(1, 1'000'000);
    m_timeLimit->setSuffix(" s");
    m_timeLimit->setValue(static_cast<int>(before.timeLimit / std::chrono::seconds(1)));
    addRow(form, "Memory for values", m_budget);
    addRow(form, "Time limit", m_timeLimit);
    m_library->setAccessibleName("Custom operators");
    m_library->setPlaceholderText("a library that you trust: loading it runs its code");
    m_library->setText(before.libraries.empty() ? "" : toQt(before.libraries.front()));
    form->addRow(labelFor(m_library->accessibleName()), withBrowsing(m_library, "Libraries (*.so *.so.*)"));
    form->addRow(labelFor(""), m_optimize);
}

InputChoices InputsDialog::choices() const {
    InputChoices made{.picture = {static_cast<PictureOptions::Layout>(m_layout->currentIndex()),
                                  static_cast<PictureOptions::Scaling>(m_scaling->currentIndex()),
                                  m_blueFirst->isChecked(), static_cast<PictureOptions::Fit>(m_fit->currentIndex())},
                      .seed = static_cast<std::uint64_t>(m_seed->value()),
                      .steps = steps()};
    if (const QString file = m_file->text().trimmed(); !file.isEmpty())
        made.files = {file.toStdString()};
    for (const auto& [input, line] : m_sources)
        if (!line->text().trimmed().isEmpty())
            made.sources[m_document.model().value(input).name] = {line->text().toStdString(), made.picture};
    for (const auto& [name, line] : m_sizes)
        if (!line->text().isEmpty())
            made.sizes[name] = line->text().toLongLong();
    return made;
}

void InputsDialog::refreshPlaceholders() {
    const InputChoices now = choices();
    const SampleInputs samples(m_document.model(), now.sizes);
    for (const auto& [size, field] : std::views::zip(samples.openSizes(), m_sizes))
        field.second->setPlaceholderText(QString::number(size.second));
    for (const auto& [input, line] : m_sources) {
        const Type& declared = m_document.model().value(input).declared;
        const Type type =
            declared.kind == Type::Kind::Tensor ? Type::tensor(declared.element, samples.sizesOf(input)) : declared;
        const bool isFedBack = now.steps.feedBack && now.steps.feedBack->contains(m_document.model().value(input).name);
        line->setPlaceholderText(toLine(isFedBack ? describe(declared) + ": zeros, then fed back"
                                        : now.files.empty()
                                            ? text("{}: {}", describe(type), samples.describeContent(input))
                                            : describe(declared) + ": from the file"));
    }
}

void InputsDialog::confirm() {
    m_job.start(
        [version = m_document.version(), chosen = choices(), means = m_means->text().toStdString(),
         deviations = m_deviations->text().toStdString()](const std::stop_token&) {
            InputChoices inputs = chosen;
            inputs.picture.means = parseChannelNumbers(means, "The mean");
            inputs.picture.deviations = parseChannelNumbers(deviations, "The deviation");
            for (InputSource& source : inputs.sources | std::views::values)
                source.picture = inputs.picture;
            const InputPlan plan = readChoices(version->model, inputs, qtImages());
            inputs.steps == StepPlan{} ? makeFeed(version->model, plan)
                                       : Stepper(version->model, plan, inputs.steps).feedOf(0);
            return inputs;
        },
        [this](const InputChoices& inputs) {
            RunOptions options = m_document.debugger().options();
            options.optimize = m_optimize->isChecked();
            const QString library = m_library->text().trimmed();
            options.libraries = library.isEmpty() ? std::vector<std::string>() : std::vector{library.toStdString()};
            options.budget = m_budget->value() * megabyte;
            options.timeLimit = std::chrono::seconds(m_timeLimit->value());
            m_document.debugger().configure(inputs, options);
            m_document.debugger().run();
            accept();
        },
        [this](const QString& message) {
            m_complaint->setText(message);
            m_complaint->show();
        });
}

} // namespace netwright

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
    setWindowTitle("Inputs");
    auto* content = new QWidget;
    content->setLayout(m_sections);
    m_sections->setContentsMargins(0, 0, 8, 0);
    // With a cache for each layer, the inputs would push all else out of sight.
    const bool hasMany = fedInputs(document.model(), document.model().root).size() > 6;
    hasMany ? addSizes() : addSources();
    hasMany ? addSources() : addSizes();
    addPictureOptions();
    addRunOptions();
    m_sections->addStretch();
    auto* scroller = new QScrollArea;
    scroller->setAccessibleName("Inputs and sizes");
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

QLayout* InputsDialog::withBrowsing(QLineEdit* line) {
    auto* browse = new QPushButton("Browse…");
    browse->setAutoDefault(false);
    browse->setAccessibleName("Browse for " + line->accessibleName());
    connect(browse, &QPushButton::clicked, this, [this, line] {
        chooseFile(this, "Choose an Input", inputFileFilter, [line](const QString& path) { line->setText(path); });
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
    form->addRow(makeLabel("Choose a picture or an array, or type numbers. What stays empty is generated.", "muted"));
    m_file->setAccessibleName("All from one file");
    m_file->setPlaceholderText("an .npz file, by name or position");
    m_file->setText(before.files.empty() ? "" : toQt(before.files.front()));
    form->addRow(labelFor(m_file->accessibleName()), withBrowsing(m_file));
    connect(m_file, &QLineEdit::textChanged, this, &InputsDialog::refreshPlaceholders);
    for (const ValueId input : fedInputs(model, model.root)) {
        const Value& value = model.value(input);
        auto* line =
            new QLineEdit(before.sources.contains(value.name) ? toQt(before.sources.at(value.name).typed) : "");
        line->setAccessibleName(toLine(value.name));
        line->setToolTip(toToolTip(toQt("The model expects " + describe(value.declared))));
        form->addRow(labelFor(toLine(value.name)), withBrowsing(line));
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

void InputsDialog::addPictureOptions() {
    const PictureOptions& before = m_document.debugger().inputs().picture;
    m_layout->addItems({"From the shape", "Channels first (NCHW)", "Channels last (NHWC)"});
    m_scaling->addItems({"From the type", "ImageNet's mean and deviation", "0 to 1", "−1 to 1", "0 to 255"});
    m_layout->setCurrentIndex(static_cast<int>(before.layout));
    m_scaling->setCurrentIndex(static_cast<int>(before.scaling));
    m_blueFirst->setChecked(before.blueFirst);
    const bool takesPictures = std::ranges::any_of(m_sources | std::views::keys, [this](ValueId input) {
        return m_document.model().value(input).declared.shape.value_or(Shape{}).size() >= 3;
    });
    for (QWidget* field : std::initializer_list<QWidget*>{m_layout, m_scaling, m_blueFirst})
        field->setVisible(takesPictures);
    if (!takesPictures)
        return;
    QFormLayout* form = addSection("Pictures");
    addRow(form, "Layout", m_layout);
    addRow(form, "Normalisation", m_scaling);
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
    form->addRow(labelFor(""), m_optimize);
}

InputChoices InputsDialog::choices() const {
    InputChoices made{.picture = {static_cast<PictureOptions::Layout>(m_layout->currentIndex()),
                                  static_cast<PictureOptions::Scaling>(m_scaling->currentIndex()),
                                  m_blueFirst->isChecked()},
                      .seed = static_cast<std::uint64_t>(m_seed->value())};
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
        line->setPlaceholderText(toLine(now.files.empty()
                                            ? text("{}: {}", describe(type), samples.describeContent(input))
                                            : describe(declared) + ": from the file"));
    }
}

void InputsDialog::confirm() {
    m_job.start(
        [version = m_document.version(), inputs = choices()](const std::stop_token&) {
            makeFeed(version->model, readChoices(version->model, inputs, qtImages()));
            return inputs;
        },
        [this](const InputChoices& inputs) {
            RunOptions options = m_document.debugger().options();
            options.optimize = m_optimize->isChecked();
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

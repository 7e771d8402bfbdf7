#include "ui/dialogs/join_dialog.h"

#include "core/analysis/query/summary.h"
#include "core/base/error.h"
#include "core/formats/open.h"
#include "ui/settings.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QComboBox>
#include <QFileInfo>
#include <QScrollBar>
#include <QToolButton>

namespace netwright {
namespace {

constexpr int cardWidth = 256;

QLabel* makePortLabel(const JoinPlan::Port& port) {
    QLabel* label = makeLabel(toLine(port.name.substr(joinPrefix(port.part).size())));
    label->setToolTip(toToolTip(toQt(port.name)));
    return label;
}

} // namespace

JoinDialog::JoinDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent)
    : StepDialog(document, edit, entry, parent), m_parts{{"", document.name(), document.version()}} {
    m_cards->setWidgetResizable(true);
    m_cards->setFrameShape(QFrame::NoFrame);
    m_cards->setAccessibleName("Models");
    m_cards->setMinimumHeight(320);
    m_keepNames->setText(toQt(edit.parameter("keep_names").help));
    auto* addButton = new QPushButton("Add Models…");
    addButton->setObjectName("addModels");
    addButton->setAutoDefault(false);
    addButton->setFocus();
    auto* row = new QHBoxLayout;
    row->addWidget(addButton);
    row->addWidget(new BusyBar(m_openJob, "Opening…"));
    row->addStretch();
    m_keepOutputs->setText(toQt(edit.parameter("keep_outputs").help));
    m_keepOutputs->setObjectName("keepOutputs");
    auto* options = new QVBoxLayout;
    options->addWidget(m_keepNames);
    options->addWidget(m_keepOutputs);
    row->addLayout(options);
    body().addWidget(m_cards, 1);
    body().addLayout(row);
    resize(3 * cardWidth + 110, 600);

    // The other parts of a pipeline are most likely beside this one.
    const QFileInfo source(document.path().isEmpty() ? settings::examplesFolder() + "/" + document.name()
                                                     : document.path());
    connect(addButton, &QPushButton::clicked, this, [this, folder = source.exists() ? source.absolutePath() : ""] {
        chooseModels(this, "Add Models", [this](const QStringList& paths) { add(paths); }, folder);
    });
    connect(m_keepNames, &QCheckBox::toggled, this, &JoinDialog::previewSoon);
    connect(m_keepOutputs, &QCheckBox::toggled, this, &JoinDialog::rebuild);
    rebuild();
}

Step JoinDialog::step() const {
    if (m_parts.size() < 2)
        refuse("Add the models to join this one with.");
    Step joining{"join"};
    std::vector<std::string> paths;
    for (const Part& part : m_parts) {
        if (!part.path.isEmpty())
            paths.push_back(part.path.toStdString());
        else if (!paths.empty())
            joining.arguments.emplace("position", std::ssize(paths) + 1);
    }
    joining.arguments.emplace("models", paths);
    if (m_map)
        joining.arguments.emplace("map", *m_map);
    if (m_keepNames->isChecked())
        joining.arguments.emplace("keep_names", true);
    if (m_keepOutputs->isChecked())
        joining.arguments.emplace("keep_outputs", true);
    return joining;
}

void JoinDialog::add(const QStringList& paths) {
    m_openJob.start(
        [paths](const std::stop_token& stop) {
            std::vector<Part> opened;
            for (const QString& path : paths)
                opened.push_back({path, QFileInfo(path).fileName(), makeVersion(openModel(toPath(path), stop), stop)});
            return opened;
        },
        [this](const std::vector<Part>& opened) { rearrange([&] { m_parts.append_range(opened); }); },
        [this](const QString& message) { showMessage(this, "The model could not be added", message); });
}

void JoinDialog::rearrange(const std::function<void()>& change) {
    change();
    m_map.reset();
    rebuild();
}

void JoinDialog::pair(const std::string& input, const std::string& output) {
    m_map.emplace();
    for (const JoinPlan::Link& link : m_plan.links)
        if (link.input.name != input)
            m_map->emplace(link.input.name, link.output.name);
    if (!output.empty())
        m_map->emplace(input, output);
    rebuild();
}

void JoinDialog::rebuild() {
    std::vector<VersionPtr> versions;
    versions.reserve(m_parts.size());
    for (const Part& part : m_parts)
        versions.push_back(part.version);
    m_plan = planJoin(versions, m_map);

    auto* page = new QWidget;
    auto* row = new QHBoxLayout(page);
    row->setContentsMargins(0, 0, 0, 0);
    for (std::size_t index = 0; index < m_parts.size(); ++index) {
        if (index > 0)
            row->addWidget(makeLabel("→", "title"));
        row->addWidget(makeCard(index));
    }
    row->addStretch();
    // The old page holds the control that is sending the signal, so it must outlive this call.
    const QPoint scrolled(m_cards->horizontalScrollBar()->value(), m_cards->verticalScrollBar()->value());
    if (QWidget* old = m_cards->takeWidget())
        old->deleteLater();
    m_cards->setWidget(page);
    m_cards->horizontalScrollBar()->setValue(scrolled.x());
    m_cards->verticalScrollBar()->setValue(scrolled.y());
    previewSoon();
}

QWidget* JoinDialog::makeCard(std::size_t index) {
    auto* frame = new QFrame;
    frame->setProperty("role", "card");
    frame->setFixedWidth(cardWidth);
    auto* card = new QVBoxLayout(frame);
    card->setSpacing(3);

    auto* header = new QHBoxLayout;
    header->addWidget(makeLabel(QString("g%1").arg(index + 1), "title"), 1);
    const auto addButton = [&](const QString& sign, const QString& name, bool enabled,
                               const std::function<void()>& change) {
        auto* button = new QToolButton;
        button->setText(sign);
        button->setToolTip(name);
        button->setAccessibleName(QString("%1: g%2").arg(name).arg(index + 1));
        button->setEnabled(enabled);
        header->addWidget(button);
        connect(button, &QToolButton::clicked, this, [this, change] { rearrange(change); });
    };
    addButton("‹", "Move earlier", index > 0, [this, index] { std::swap(m_parts[index], m_parts[index - 1]); });
    addButton("›", "Move later", index + 1 < m_parts.size(),
              [this, index] { std::swap(m_parts[index], m_parts[index + 1]); });
    addButton("×", "Remove", !m_parts[index].path.isEmpty(),
              [this, index] { m_parts.erase(m_parts.begin() + static_cast<std::ptrdiff_t>(index)); });
    card->addLayout(header);
    card->addWidget(makeLabel(m_parts[index].name, "heading"));
    const std::string& conversion = m_plan.parts[index].conversion;
    card->addWidget(conversion.empty() ? makeLabel(toLine(describeFormat(m_parts[index].version->model)), "muted")
                                       : makeLabel(toLine("Will be converted: " + conversion), "leaving"));
    addInputs(*card, index);
    addOutputs(*card, index);
    card->addStretch();
    return frame;
}

void JoinDialog::addInputs(QVBoxLayout& card, std::size_t index) {
    card.addSpacing(10);
    card.addWidget(makeLabel("Inputs", "entering"));
    for (const JoinPlan::Port& input : m_plan.parts[index].inputs) {
        card.addWidget(makePortLabel(input));
        card.addWidget(makeLabel(toLine(describe(input.type)), "muted"));
        if (index == 0)
            continue;
        auto* source = new QComboBox;
        source->setAccessibleName(toLine("Source of " + input.name));
        source->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        source->addItem("An input of the result");
        std::vector<std::string> names{""};
        for (const JoinPlan::Part& earlier : std::span(m_plan.parts).first(index))
            for (const JoinPlan::Port& output : earlier.outputs) {
                source->addItem(toLine("← " + output.name));
                names.push_back(output.name);
            }
        card.addWidget(source);
        for (const JoinPlan::Link& link : m_plan.links) {
            if (link.input.name != input.name)
                continue;
            source->setCurrentIndex(static_cast<int>(std::ranges::find(names, link.output.name) - names.begin()));
            if (!link.mismatch.empty())
                card.addWidget(makeLabel(toLine("Does not fit: it would get " + describe(link.output.type)), "danger"));
        }
        card.addSpacing(4);
        connect(source, &QComboBox::activated, this,
                [this, names, name = input.name](int choice) { pair(name, names.at(choice)); });
    }
}

void JoinDialog::addOutputs(QVBoxLayout& card, std::size_t index) {
    card.addSpacing(10);
    card.addWidget(makeLabel("Outputs", "leaving"));
    for (const JoinPlan::Port& output : m_plan.parts[index].outputs) {
        std::vector<std::string> fed;
        for (const JoinPlan::Link& link : m_plan.links)
            if (link.output.name == output.name)
                fed.push_back(link.input.name);
        const std::string fate = index + 1 == m_parts.size() || (fed.empty() && m_keepOutputs->isChecked())
                                     ? "an output of the result"
                                 : fed.empty() ? "would be dropped"
                                               : "→ " + listed(fed);
        card.addWidget(makePortLabel(output));
        card.addWidget(makeLabel(toLine(describe(output.type)) + "\n" + toLine(fate),
                                 fate == "would be dropped" ? "leaving" : "muted"));
    }
}

} // namespace netwright

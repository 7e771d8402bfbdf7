#include "ui/deploy/split_dialog.h"

#include "ui/debug/debugger.h"
#include "ui/debug/images.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/theme.h"
#include "ui/widgets/basics.h"

#include <QDialogButtonBox>
#include <QVBoxLayout>

#include <ranges>

namespace netwright {

SplitDialog::SplitDialog(Document& document, QWidget* parent) : QDialog(parent), m_document(&document) {
    setWindowTitle("Split into Parts");
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumSize(420, 420);
    const bool hasTarget = document.target().fit() != nullptr;
    m_byTarget->setText(hasTarget ? toCaption("By what " + document.target().name() + " runs")
                                  : "By what a target runs (choose one first)");
    m_byTarget->setEnabled(hasTarget);
    (hasTarget ? m_byTarget : m_byWeight)->setChecked(true);
    m_count->setObjectName("parts");
    m_count->setAccessibleName("Parts");
    m_count->setRange(2, 999);
    m_details->setObjectName("partList");
    m_details->setAccessibleName("The parts");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    m_write = buttons->button(QDialogButtonBox::Ok);
    m_write->setObjectName("confirm");
    m_write->setText("Write to a Folder…");
    m_write->setProperty("role", "primary");

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(16, 14, 16, 14);
    layout->addWidget(
        makeLabel("Cuts the model into files that run one after another, and pass values on by name.", "muted"));
    layout->addWidget(m_byTarget);
    auto* row = new QHBoxLayout;
    row->addWidget(m_byWeight);
    row->addWidget(m_count);
    row->addStretch();
    layout->addLayout(row);
    layout->addWidget(m_details, 1);
    layout->addWidget(buttons);

    connect(m_byWeight, &QRadioButton::toggled, this, &SplitDialog::preview);
    connect(m_count, &QSpinBox::valueChanged, this, [this] {
        m_byWeight->setChecked(true);
        preview();
    });
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&document, &Document::versionChanged, this, &QDialog::reject);
    preview();
}

void SplitDialog::preview() {
    m_write->setEnabled(false);
    const TargetKeeper::Fit* fit = m_byTarget->isChecked() ? m_document->target().fit() : nullptr;
    m_job.start(
        [version = m_document->version(), target = fit ? std::optional(fit->target) : std::nullopt,
         count = m_count->value()](const std::stop_token&) {
            return target ? splitByTarget(*version, *target) : splitEvenly(*version, count);
        },
        [this](const std::vector<ModelPart>& parts) { showParts(parts); },
        [this](const QString& message) {
            m_details->compose([&] { m_details->addNote(message, Theme::current().danger); });
            m_document->viewState().setPreviewColours({});
        });
}

void SplitDialog::showParts(const std::vector<ModelPart>& parts) {
    constexpr std::size_t mostListed = 100;
    m_parts = parts;
    m_write->setEnabled(true);
    const Model& model = m_document->model();
    auto marks = std::make_shared<UserMarks>();
    m_details->compose([&] {
        m_details->addHeading(toQt(countOf(parts, "part")));
        for (std::size_t number = 0; const ModelPart& part : parts) {
            // Neighbours in the list of colours are alike, so parts take them out of turn.
            constexpr std::array turns{3, 1, 4, 2, 5, 0};
            constexpr int red = 0;
            constexpr int green = 2;
            const int colour = !part.isSupported ? turns.at(number % turns.size()) : *part.isSupported ? green : red;
            for (const NodeId node : part.nodes)
                (*marks)[node].colour = markColours.at(colour);
            if (++number > mostListed)
                continue;
            const auto reveal = [this, nodes = part.nodes] {
                m_document->viewState().reveal(m_document->model().root, {nodes});
            };
            m_details->addCard(Theme::markColour(colour), {toQt(text("Part {}: {}", number, describe(part))), reveal},
                               {{toLine("It " + describeCrossing(part, model) + ".")}});
        }
    });
    m_document->viewState().setPreviewColours({.marks = marks});
}

void SplitDialog::accept() {
    chooseFolder(this, "Choose a Folder for the Parts", [this](const QString& folder) { write(folder); });
}

void SplitDialog::write(const QString& folder) {
    Document& document = *m_document;
    const TargetKeeper::Fit* fit = document.target().fit();
    const auto verdict = std::make_shared<std::string>();
    const auto plan = [version = document.version(), parts = m_parts, opset = fit ? fit->target.opset : std::nullopt,
                       verdict, options = document.optionsForEdits(), choices = document.debugger().inputs(),
                       target = toPath(folder)](const std::stop_token& stop) {
        const RunWorker worker(options, stop);
        const std::vector<VersionPtr> models = cutOut(version, parts, opset, worker.runtime());
        const Verification found =
            verifyParts(version, models, worker.runtime(), readChoices(version->model, choices, qtImages()));
        if (found.isBad())
            throw Refusal(found.reason);
        *verdict = (found.status == Verification::Status::Same ? "" : "Unverified: ") + found.reason;
        return planParts(models, target, stop);
    };
    const auto announce = [&document, verdict, count = countOf(m_parts, "part")](const FileStamps&) {
        document.messenger().announce(toLine(text("Wrote {}. {}", count, *verdict)));
    };
    startWriting(document, document.exportJob(), {"The parts were not written", plan, announce});
    QDialog::accept();
}

void SplitDialog::done(int result) {
    m_job.cancel();
    if (m_document)
        m_document->viewState().setPreviewColours({});
    QDialog::done(result);
}

} // namespace netwright

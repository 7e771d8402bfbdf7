#include "ui/dialogs/step_dialog.h"

#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "core/recipes/action.h"
#include "core/workers/run_worker.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QDialogButtonBox>

namespace netwright {

StepDialog::StepDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent)
    : QDialog(parent), m_document(&document), m_opensNewTab(entry.opensNewTab), m_outcome(makeLabel()),
      m_problems(makeLabel({}, "danger")) {
    setWindowTitle(toQt(entry.title).remove('&').remove(u'…'));
    m_verb = windowTitle().section(' ', 0, 0);
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(400);

    auto* result = new QFrame;
    result->setProperty("role", "card");
    auto* lines = new QVBoxLayout(result);
    lines->addWidget(m_outcome);
    lines->addWidget(m_problems);
    auto* busy = new BusyBar(m_job, "Working…");
    lines->addWidget(busy);
    connect(busy, &BusyBar::cancelled, this,
            [this] { showRefusal("Stopped. Change anything to start again.", "muted"); });
    lines->addStretch();

    m_outcome->setObjectName("outcome");
    m_problems->setObjectName("newProblems");
    m_problems->hide();

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    m_confirm = buttons->button(QDialogButtonBox::Ok);
    buttons->button(QDialogButtonBox::Cancel)->setAutoDefault(false);
    m_confirm->setObjectName("confirm");
    m_confirm->setText(m_verb);
    m_confirm->setProperty("role", "primary");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(16, 14, 16, 14);
    layout->setSpacing(12);
    layout->addWidget(makeLabel(toQt(entry.summary.empty() ? edit.summary : entry.summary), "muted"));
    layout->addLayout(m_body, 1);
    layout->addWidget(m_inAllAlike);
    layout->addWidget(result);
    m_inAllAlike->setObjectName("inAllAlike");
    m_inAllAlike->hide();
    connect(m_inAllAlike, &QCheckBox::toggled, this, &StepDialog::previewSoon);
    layout->addWidget(buttons);

    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    // The form's addresses belong to one version.
    connect(&document, &Document::versionChanged, this, &QDialog::reject);
    m_delay.setSingleShot(true);
    connect(&m_delay, &QTimer::timeout, this, &StepDialog::preview);
    m_delay.start(0);
}

void StepDialog::setVerb(const QString& verb) {
    m_confirm->setText(m_verb = verb);
}

void StepDialog::previewSoon() {
    m_job.cancel();
    m_ready.reset();
    m_confirmWhenReady = false;
    // Enabled meanwhile, so that typing and pressing Enter at once works.
    m_confirm->setEnabled(true);
    m_delay.start(120);
}

void StepDialog::preview() {
    Step tried;
    try {
        tried = step();
    } catch (const Refusal& hint) {
        return showRefusal(toQt(hint.what()), "muted");
    }
    m_outcome->setText("Working out what this would do…");
    setRole(m_outcome, "muted");
    m_job.start(
        [before = m_document->version(),
         action = Action{.steps = {tried}, .convertsOpset = true, .inAllAlike = m_inAllAlike->isChecked()},
         sizes = m_document->viewState().viewOptions().sizes, options = m_document->optionsForEdits(), job = &m_job,
         title = windowTitle().toStdString()](const std::stop_token& stop) {
            const RunWorker worker(options, stop, Job::reporter(job, stop));
            const Outcome outcome = perform(before, action, {stop, &worker.runtime()});
            const std::optional<Alike> alike = alikeFor(*before, action.steps.front());
            const std::string times = alike && action.inAllAlike ? text(" ×{}", alike->count) : "";
            const History::Entry entry = outcome.asEntry(title + detailOf(action.steps.front()) + times);
            Trial trial{entry, findChanges(*before, *entry.version), outcome.notes, alike};
            trial.sentences.append_range(trial.changes.sentences);
            trial.sentences.append_range(describeSavings(before, entry.version, sizes, stop));
            return trial;
        },
        [this](const Trial& trial) { showTrial(trial); },
        [this](const QString& message) { showRefusal(message, "danger"); });
}

void StepDialog::showTrial(Trial trial) {
    takeNotes(trial.sentences);
    m_inAllAlike->setVisible(trial.alike.has_value());
    if (trial.alike)
        m_inAllAlike->setText(
            toCaption(toLine(text("Apply to all {} alike ({})", grouped(trial.alike->count), trial.alike->name))));
    if (trial.changes.sentences.empty() && !m_opensNewTab)
        return showRefusal(trial.sentences.empty() ? "This would change nothing." : toQt(trial.sentences.front()),
                           "muted");
    const std::vector<Problem>& problems = trial.changes.newProblems;
    m_outcome->setText(toQt(joined(trial.sentences, "\n")));
    setRole(m_outcome, "");
    m_problems->setVisible(!problems.empty());
    if (!problems.empty())
        m_problems->setText(toQt(text("It would add {}. {}", countOf(problems, "problem"), problems.front().message)));
    const bool converts = trial.entry.step.edit == "convert_opset" && !trial.entry.further.empty();
    m_confirm->setText((converts ? "Convert and " : "") + m_verb + (problems.empty() ? "" : " Anyway"));
    m_confirm->setEnabled(true);
    m_document->viewState().setPreview(trial.changes);
    m_ready = trial.entry;
    takePreview(trial.entry);
    makeRoom();
    if (std::exchange(m_confirmWhenReady, false) && problems.empty() && !converts)
        accept();
}

void StepDialog::showRefusal(const QString& message, const char* role) {
    m_outcome->setText(message);
    setRole(m_outcome, role);
    m_problems->hide();
    m_confirm->setText(m_verb);
    m_confirm->setEnabled(false);
    m_confirmWhenReady = false;
    m_document->viewState().setPreview({});
    makeRoom();
}

void StepDialog::makeRoom() {
    for (QLabel* label : {m_outcome, m_problems}) {
        label->setMinimumHeight(0);
        label->setMinimumHeight(std::max(label == m_outcome ? 3 * fontMetrics().lineSpacing() : 0,
                                         label->heightForWidth(m_outcome->width())));
    }
    m_outcome->parentWidget()->layout()->activate();
    layout()->invalidate();
    layout()->activate();
    resize(width(), std::max(height(), heightForWidth(width())));
}

void StepDialog::accept() {
    m_confirmWhenReady = !isSettled();
    if (!m_ready)
        return;
    QDialog::accept();
    Q_EMIT confirmed(*m_ready);
}

void StepDialog::done(int result) {
    m_delay.stop();
    m_job.cancel();
    if (m_document) {
        m_document->disconnectFrom(this);
        m_document->viewState().setPreview({});
        m_document->viewState().setPreviewColours({});
    }
    QDialog::done(result);
}

} // namespace netwright

#include "ui/document/verifier.h"

#include "core/recipes/action.h"
#include "core/recipes/recipe_writer.h"
#include "ui/debug/debugger.h"
#include "ui/debug/images.h"
#include "ui/text.h"

namespace netwright {

Verifier::Verifier(Document& document) : QObject(&document), m_document(document) {
    m_delay.setSingleShot(true);
    // A large model takes longer to draw.
    m_delay.setInterval(300 + static_cast<int>(document.model().nodeCapacity() / 40));
    connect(&m_delay, &QTimer::timeout, this, &Verifier::verifyNext);
    connect(&document, &Document::versionChanged, this, &Verifier::followVersion);
    connect(&document.debugger(), &Debugger::inputsChanged, this, [this] {
        m_answers.clear();
        m_job.cancel();
        followVersion();
    });
    m_delay.start();
}

const Verifier::Answer* Verifier::answerFor(std::size_t entry) const {
    const auto found = m_answers.find(m_document.history().entries()[entry].version);
    return found == m_answers.end() ? nullptr : &found->second;
}

bool Verifier::isPending(std::size_t entry) const {
    const History& history = m_document.history();
    return entry > 0 && !answerFor(entry) &&
           (entry == history.position() || (entry < history.position() && !history.entries()[entry].isInnerStep));
}

const Verifier::Answer* Verifier::current() const {
    return m_asked ? &*m_asked : answerFor(m_document.history().position());
}

std::optional<std::size_t> Verifier::nextEntry() const {
    for (std::size_t entry = 1; entry <= m_document.history().position(); ++entry)
        if (isPending(entry))
            return entry;
    return std::nullopt;
}

std::size_t Verifier::baselineFor(std::size_t entry) const {
    const auto isPassedOver = [this](std::size_t earlier) {
        const Answer* answer = answerFor(earlier);
        return m_document.history().entries()[earlier].isInnerStep || (answer && answer->verification.isBad());
    };
    std::size_t baseline = entry - 1;
    while (baseline > 0 && isPassedOver(baseline))
        --baseline;
    return baseline;
}

void Verifier::followVersion() {
    m_askedJob.cancel();
    m_asked.reset();
    const std::optional<std::size_t> next = nextEntry();
    if (!next || m_document.history().entries()[*next].version != m_subject.lock())
        m_job.cancel();
    m_delay.start();
    Q_EMIT changed();
}

void Verifier::start(Job& job, std::size_t from, std::size_t to, std::vector<Step> steps,
                     const std::function<void(const Verification&)>& done) {
    const auto entries = m_document.history().entries();
    RunOptions options = m_document.debugger().options();
    options.optimize = false;
    options.timeLimit = std::min<std::chrono::milliseconds>(options.timeLimit, usualVerificationLimit);
    options.arguments.emplace_back("--background");
    options.samples = m_document.optionsForEdits().samples;
    job.start(
        [source = entries[from].version, result = entries[to].version, steps = std::move(steps), options,
         samples = entries[to].samples, choices = m_document.debugger().inputs()](const std::stop_token& stop) {
            const RunWorker worker(options, stop);
            const auto inputs = [&](const Model& model) {
                return inputsToVerifyWith(readChoices(model, choices, qtImages()), model, samples, worker.runtime());
            };
            return verify(source, result, steps, worker.runtime(), {inputs, true});
        },
        done, [done](const QString& message) { done({.reason = message.toStdString()}); });
}

void Verifier::verifyNext() {
    const std::optional<std::size_t> entry = nextEntry();
    if (!entry)
        return Q_EMIT settled();
    if (m_job.isRunning())
        return;
    const auto entries = m_document.history().entries();
    const std::size_t baseline = baselineFor(*entry);
    std::vector<Step> steps;
    for (const History::Entry& each : entries.subspan(baseline + 1, *entry - baseline))
        steps.append_range(stepsOf(each));
    m_subject = entries[*entry].version;
    start(m_job, baseline, *entry, std::move(steps),
          [this, version = entries[*entry].version, baseline](const Verification& found) {
              record(version, {found, baseline});
          });
}

void Verifier::record(const VersionPtr& version, Answer answer) {
    Verification& found = answer.verification;
    if (const Answer* earlier = answerFor(answer.against); earlier && found.isByStructure)
        found.metError = earlier->verification.metError;
    m_answers.insert_or_assign(version, answer);
    if (found.isBad() && found.node && version == m_document.version())
        m_document.viewState().reveal(version->model.node(found.node).graph, {{found.node}});
    Q_EMIT changed();
    verifyNext();
}

void Verifier::compareWith(std::size_t entry) {
    start(m_askedJob, entry, m_document.history().position(), {}, [this, entry](const Verification& found) {
        m_asked = {found, entry};
        Q_EMIT changed();
    });
}

void Verifier::skip() {
    m_job.cancel();
    if (const std::optional<std::size_t> entry = nextEntry())
        record(m_document.history().entries()[*entry].version,
               {{.reason = "You stopped its verification."}, baselineFor(*entry)});
}

void Verifier::whenSettled(QObject* receiver, const std::function<void()>& then) {
    if (isSettled())
        return then();
    connect(this, &Verifier::settled, receiver, then, Qt::SingleShotConnection);
    verifyNext();
}

QString Verifier::objectionToSaving() const {
    const History& history = m_document.history();
    std::size_t entry = history.position();
    while (entry > 0 && history.entries()[entry].version != m_document.savedVersion()) {
        const Answer* answer = answerFor(entry);
        if (answer && answer->verification.fails && entry == history.position())
            return "Your edits make the model fail where it should run.\n\n" + toQt(answer->verification.reason);
        if (answer && answer->verification.breaksPromise)
            return QString("The results should have stayed the same at %1, and did not.\n\n%2")
                .arg(mentionEntry(history, entry), toQt(answer->verification.reason));
        entry = answer && answer->verification.status == Verification::Status::Same ? answer->against : entry - 1;
    }
    return {};
}

std::optional<RunFailure> Verifier::knownFailure() const {
    if (const TracePtr& trace = m_document.debugger().trace(); trace && trace->failure)
        return trace->failure;
    if (const Answer* answer = answerFor(m_document.history().position()); answer && answer->verification.metError)
        return RunFailure(answer->verification.reason, answer->verification.node);
    return std::nullopt;
}

QString mentionEntry(const History& history, std::size_t entry) {
    return entry == 0 ? "the opened file" : toLine(text("step {} ({})", entry, history.entries()[entry].title));
}

QString captionOf(const Verification& verification) {
    if (verification.isBad())
        return verification.fails ? "✗ fails" : "✗ wrong result";
    return std::array{"✓ same", "≠ different", "? unverified"}.at(std::to_underlying(verification.status));
}

const char* roleOf(const Verification& verification) {
    return verification.isBad() ? "invalid" : verification.status == Verification::Status::Same ? "valid" : "uncertain";
}

} // namespace netwright

#include "ui/debug/debugger.h"

#include "core/runtime/comparison.h"
#include "ui/text.h"

#include <QElapsedTimer>

#include <algorithm>

namespace netwright {
namespace {

constexpr qint64 longestRepeatedMilliseconds = 3000;

Debugger::Verdict judge(const Model& before, const Model& now, const Diff& diff, std::span<const ValueError> errors,
                        std::size_t entry) {
    const ValueError& worst =
        *std::ranges::max_element(errors, {}, [](const ValueError& one) { return one.error.relative(); });
    const std::string other = entry == 0 ? "the opened file" : text("step {}", entry);
    const auto differing = [&](const Value& value, const std::string& how) {
        return Debugger::Verdict{false, toLine(text("'{}' differs from {}: {}", value.name, other, how)), entry};
    };
    if (!worst.error.isWithin(usualTolerance))
        return differing(before.value(worst.value), describe(worst.error));
    for (const Port& port : now.graph(now.root).outputs)
        if (!diff.values.firstOf(port.value))
            return differing(now.value(port.value), "it is new");
    return {true,
            toLine(text("same results as {}{}", other, worst.error.absolute == 0 ? "" : ", " + describe(worst.error))),
            entry};
}

} // namespace

Debugger::Debugger(Document& document) : QObject(&document), m_document(document) {
    connect(&m_job, &Job::runningChanged, &document, &Document::runChanged);
}

template <class Work, class Done>
void Debugger::start(const Work& work, const Done& done, bool asked) {
    m_refusal.clear();
    m_job.start(
        [work, job = &m_job, version = m_document.version(), inputs = m_inputs, options = m_options,
         overrides = m_overrides](const std::stop_token& stop) {
            const RunWorker worker(options, stop, Job::reporter(job, stop));
            Feed feed = overrides;
            feed.merge(makeFeed(version->model, readChoices(version->model, inputs)));
            return work(worker.runtime(), version, feed);
        },
        done,
        [this, asked](const QString& message) {
            m_refusal = message;
            publish();
            if (asked)
                Q_EMIT m_document.valuesWanted();
        });
}

void Debugger::publish() {
    Q_EMIT m_document.runChanged();
    Q_EMIT m_document.marksChanged();
}

void Debugger::dropResults() {
    m_trace = nullptr;
    m_profile = nullptr;
    m_nonFinite = {};
    m_verdict.reset();
    m_refusal.clear();
    m_job.cancel();
}

void Debugger::configure(InputChoices inputs, RunOptions options) {
    m_inputs = std::move(inputs);
    m_options = std::move(options);
    dropResults();
    publish();
}

void Debugger::startTrace(const Then& then, bool asked) {
    QElapsedTimer clock;
    clock.start();
    start(
        [ends = m_ends](const Runtime& runtime, const VersionPtr& version, const Feed& feed) {
            const auto made = std::make_shared<const Trace>(traceModel(runtime, version, feed, ends));
            return std::pair(made, reportNonFinite(*made, runtime.stop));
        },
        [this, then, clock, asked](const std::pair<TracePtr, NonFiniteReport>& result) {
            std::tie(m_trace, m_nonFinite) = result;
            m_followsEdits = clock.elapsed() < longestRepeatedMilliseconds;
            publish();
            if (const NodeId failed = m_trace->failure ? m_trace->failure->node : NodeId{}; failed && asked)
                m_document.reveal(m_document.model().root,
                                  {{holderIn(m_document.model(), m_document.model().root, failed)}});
            if (m_trace->failure && asked)
                Q_EMIT m_document.valuesWanted();
            then();
        },
        asked);
}

void Debugger::withTrace(const Then& then) {
    if (m_trace && m_ends.empty())
        return then();
    m_ends.clear();
    startTrace(then);
}

void Debugger::run(std::vector<ValueId> ends) {
    m_ends = std::move(ends);
    startTrace([this] { Q_EMIT m_document.valuesWanted(); });
}

void Debugger::findNonFinite() {
    withTrace([this] {
        Q_EMIT m_document.valuesWanted();
        if (!m_nonFinite.found())
            return Q_EMIT m_document.announced(toLine(describe(m_nonFinite, *m_trace)));
        m_document.reveal(m_document.model().root, m_nonFinite.source ? Selection{.value = m_nonFinite.source}
                                                                      : Selection{{m_nonFinite.culprit.node}});
    });
}

void Debugger::withProfile(const Then& then) {
    if (m_profile)
        return then();
    start([](const Runtime& runtime, const VersionPtr& version,
             const Feed& feed) { return std::make_shared<const Profile>(profileModel(runtime, version, feed)); },
          [this, then](const ProfilePtr& made) {
              m_profile = made;
              publish();
              then();
          });
}

void Debugger::measure() {
    m_profile = nullptr;
    withProfile([this] {
        m_document.colourBy(Colouring::Time);
        Q_EMIT m_document.timesWanted();
    });
}

void Debugger::overrideValue(ValueId value, const std::variant<InputSource, Datum>& data) {
    withTrace([this, value, data] {
        m_job.start(
            [trace = m_trace, value, data](const std::stop_token&) { return readOverride(*trace, value, data); },
            [this, value](const Datum& datum) {
                m_overrides.insert_or_assign(value, datum);
                m_profile = nullptr;
                run();
            },
            [this](const QString& message) { Q_EMIT m_document.failed("The value was not overridden", message); });
    });
}

void Debugger::clearOverrides() {
    m_overrides.clear();
    m_profile = nullptr;
    run();
}

void Debugger::changeBreakpoints(const std::function<void(Breakpoints&)>& change) {
    change(m_breakpoints);
    publish();
}

void Debugger::compareWith(std::size_t entry) {
    m_job.start(
        [job = &m_job, ours = m_document.version(), theirs = m_document.history().entries()[entry].version, entry,
         inputs = m_inputs, options = m_options](const std::stop_token& stop) {
            const RunWorker worker(options, stop, Job::reporter(job, stop));
            const Diff diff = diffModels(theirs->model, ours->model, stop);
            return judge(theirs->model, ours->model, diff,
                         compareOutputs(worker.runtime(), theirs->model, ours->model, diff.values,
                                        readChoices(ours->model, inputs)),
                         entry);
        },
        [this](const Verdict& made) {
            m_verdict = made;
            publish();
        },
        [this](const QString& message) { Q_EMIT m_document.failed("The results could not be compared", message); });
}

void Debugger::followVersion() {
    const Model& model = m_document.model();
    std::erase_if(m_overrides, [&](const auto& entry) { return !model.find(entry.first); });
    std::erase_if(m_ends, [&](ValueId value) { return !model.find(value); });
    std::erase_if(m_breakpoints.nodes, [&](NodeId node) { return !model.find(node); });
    dropResults();
    if (m_followsEdits)
        startTrace([] {}, false);
    Q_EMIT m_document.runChanged();
}

} // namespace netwright

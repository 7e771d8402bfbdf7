#include "ui/debug/debugger.h"

#include "ui/debug/images.h"
#include "ui/text.h"

#include <QElapsedTimer>

#include <algorithm>

namespace netwright {
namespace {

constexpr qint64 longestRepeatedMilliseconds = 3000;

} // namespace

Debugger::Debugger(Document& document) : QObject(&document), m_document(document) {
    connect(&m_job, &Job::runningChanged, this, &Debugger::runChanged);
}

template <class Work, class Done>
void Debugger::start(const Work& work, const Done& done, bool asked) {
    m_refusal.clear();
    m_job.start(
        [work, job = &m_job, version = m_document.version(), inputs = m_inputs, options = m_options,
         overrides = m_overrides](const std::stop_token& stop) {
            const RunWorker worker(options, stop, Job::reporter(job, stop));
            Feed feed = overrides;
            feed.merge(makeFeed(version->model, readChoices(version->model, inputs, qtImages())));
            return work(worker.runtime(), version, feed);
        },
        done,
        [this, asked](const QString& message) {
            m_refusal = message;
            publish();
            if (asked)
                m_document.messenger().showPanel(PanelId::Values);
        });
}

void Debugger::publish() {
    Q_EMIT runChanged();
    m_document.viewState().refreshMarks();
}

void Debugger::dropResults() {
    m_trace = nullptr;
    m_profile = nullptr;
    m_nonFinite = {};
    m_refusal.clear();
    m_job.cancel();
}

void Debugger::configure(InputChoices inputs, RunOptions options) {
    m_inputs = std::move(inputs);
    m_options = std::move(options);
    m_options.seed = m_inputs.seed;
    dropResults();
    publish();
    Q_EMIT inputsChanged();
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
                m_document.viewState().reveal(m_document.model().root,
                                              {{holderIn(m_document.model(), m_document.model().root, failed)}});
            if (m_trace->failure && asked)
                m_document.messenger().showPanel(PanelId::Values);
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
    startTrace([this] { m_document.messenger().showPanel(PanelId::Values); });
}

void Debugger::findNonFinite() {
    withTrace([this] {
        m_document.messenger().showPanel(PanelId::Values);
        if (!m_nonFinite.found())
            return m_document.messenger().announce(toLine(describe(m_nonFinite, *m_trace)));
        m_document.viewState().reveal(m_document.model().root, m_nonFinite.source
                                                                   ? Selection{.value = m_nonFinite.source}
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
        m_document.viewState().colourBy(Colouring::Time);
        m_document.messenger().showPanel(PanelId::Costs);
    });
}

void Debugger::overrideValue(ValueId value, const std::variant<InputSource, Datum>& data) {
    withTrace([this, value, data] {
        m_job.start([trace = m_trace, value,
                     data](const std::stop_token&) { return readOverride(*trace, value, data, qtImages()); },
                    [this, value](const Datum& datum) {
                        m_overrides.insert_or_assign(value, datum);
                        m_profile = nullptr;
                        run();
                    },
                    [this](const QString& message) {
                        m_document.messenger().reportFailure("The value was not overridden", message);
                    });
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

void Debugger::followVersion() {
    const Model& model = m_document.model();
    std::erase_if(m_overrides, [&](const auto& entry) { return !model.find(entry.first); });
    std::erase_if(m_ends, [&](ValueId value) { return !model.find(value); });
    std::erase_if(m_breakpoints.nodes, [&](NodeId node) { return !model.find(node); });
    dropResults();
    if (m_followsEdits)
        startTrace([] {}, false);
    Q_EMIT runChanged();
}

} // namespace netwright

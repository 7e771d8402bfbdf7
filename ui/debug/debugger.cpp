#include "ui/debug/debugger.h"

#include "ui/debug/images.h"
#include "ui/text.h"

#include <QElapsedTimer>

#include "core/debug/reproducer.h"
#include <algorithm>

namespace netwright {
namespace {

constexpr qint64 longestRepeatedMilliseconds = 3000;

Feed withOverridesOf(const Model& model, const InputPlan& plan, Feed overrides) {
    overrides.merge(makeFeed(model, plan));
    return overrides;
}

} // namespace

struct Debugger::Traced {
    TracePtr trace;
    NonFiniteReport nonFinite;
    std::int64_t step = 0;
    std::vector<std::vector<Extent>> extents;
    std::shared_ptr<const DumpComparison> dump;
};

Debugger::Debugger(Document& document) : QObject(&document), m_document(document) {
    connect(&m_job, &Job::runningChanged, this, &Debugger::runChanged);
    connect(&document.viewState(), &ViewState::selectionChanged, this, &Debugger::followSelectedCall);
    if (document.path().isEmpty())
        return;
    if (const std::optional<Path> inputs = inputsFileOf(document.model(), toPath(document.path())))
        m_inputs.files = {inputs->string()};
}

void Debugger::followSelectedCall() {
    const std::vector<NodeId>& selected = m_document.viewState().selection().nodes;
    if (m_trace && selected.size() == 1 && m_chosen.chooseCall(selected.front()))
        publish();
}

template <class Work, class Done>
void Debugger::start(const Work& work, const Done& done, bool asked) {
    m_refusal.clear();
    m_job.start(
        [work, job = &m_job, version = m_document.version(), inputs = m_inputs,
         options = m_options](const std::stop_token& stop) {
            const RunWorker worker(options, stop, Job::reporter(job, stop));
            return work(worker.runtime(), version, readChoices(version->model, inputs, qtImages()));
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
    m_dump = nullptr;
    m_hit.reset();
    m_extents.clear();
    m_chosen = {};
    m_refusal.clear();
    m_job.cancel();
}

void Debugger::configure(InputChoices inputs, RunOptions options) {
    m_inputs = std::move(inputs);
    m_options = std::move(options);
    m_options.seed = m_inputs.seed;
    m_wantedStep.reset();
    dropResults();
    publish();
    Q_EMIT inputsChanged();
}

void Debugger::adopt(const Traced& traced) {
    m_trace = traced.trace;
    m_nonFinite = traced.nonFinite;
    m_step = traced.step;
    m_dump = traced.dump;
    m_hit.reset();
    if (!m_wantedStep || traced.extents.size() > m_extents.size())
        m_extents = traced.extents;
    m_chosen = ChosenPlace(m_trace, m_chosen.place());
    publish();
}

void Debugger::startTrace(const Then& then, bool asked) {
    QElapsedTimer clock;
    clock.start();
    const auto stopsAt = [wanted = m_wantedStep](const Trace& trace, std::int64_t step) {
        return wanted ? step >= *wanted : reportNonFinite(trace).found();
    };
    const StreamRequest request{m_overrides, m_ends, {m_overriddenAt, m_breakpoints.magnitudeAbove}, stopsAt};
    start(
        [request, steps = m_inputs.steps](const Runtime& runtime, const VersionPtr& version, const InputPlan& plan) {
            StreamTrace stream =
                steps == StepPlan{}
                    ? StreamTrace{traceModel(runtime, version, withOverridesOf(version->model, plan, request.overrides),
                                             request.ends, request.options)}
                    : traceSteps(runtime, version, Stepper(version->model, plan, steps), request);
            const auto made = std::make_shared<const Trace>(std::move(stream.trace));
            return Traced{made, reportNonFinite(*made, runtime.stop), stream.step, std::move(stream.extents)};
        },
        [this, then, clock, asked](const Traced& traced) {
            m_followsEdits = clock.elapsed() < longestRepeatedMilliseconds;
            adopt(traced);
            if (const std::optional<RunFailure>& failure = m_trace->failure; failure && asked) {
                if (failure->node)
                    goTo(failure->inner ? failure->inner : failure->node, *failure->place);
                m_document.messenger().showPanel(PanelId::Values);
            }
            then();
        },
        asked);
}

void Debugger::compareWith(const Path& dump) {
    m_ends.clear();
    start(
        [dump, overrides = m_overrides, onlyAt = m_overriddenAt](const Runtime& runtime, const VersionPtr& version,
                                                                 InputPlan plan) {
            const Dump values = readDump(dump, version->model);
            if (const NamedData own = values.inputsOf(version->model); !own.empty() || plan.given.empty())
                plan = {.given = own, .generatesRest = false};
            const auto made = std::make_shared<const Trace>(
                traceModel(runtime, version, withOverridesOf(version->model, plan, overrides), {}, {onlyAt}));
            return Traced{.trace = made,
                          .nonFinite = reportNonFinite(*made, runtime.stop),
                          .dump =
                              std::make_shared<DumpComparison>(compareWithDump(runtime, version, made->feed, values))};
        },
        [this](const Traced& traced) {
            adopt(traced);
            m_document.viewState().colourBy(Colouring::Divergence);
            m_document.messenger().showPanel(PanelId::Values);
            if (const ValueError* found = firstDivergence(m_dump->errors, usualDumpTolerance))
                goTo(m_document.model().value(found->value).producer, {});
            else
                m_document.viewState().select({});
        });
}

void Debugger::choosePlace(const Place& place) {
    m_chosen.choose(place);
    publish();
}

void Debugger::goTo(NodeId node, const Place& place) {
    ViewState& view = m_document.viewState();
    m_chosen.choose(place);
    // A function's breadcrumb shows the way that it was entered by.
    if (const GraphId graph = m_document.model().node(node).graph; graph != view.graph()) {
        view.enter(m_document.model().root);
        for (const Level& level : place)
            view.enter(level.graph);
    }
    view.reveal(m_document.model().node(node).graph, {{node}});
    publish();
}

void Debugger::showStep(std::int64_t step) {
    m_wantedStep = step;
    m_profile = nullptr;
    startTrace([] {}, false);
}

void Debugger::goToNextHit() {
    withTrace([this] {
        m_hit = m_breakpoints.nextHit(*m_trace, m_hit ? m_hit->spot : Spot{});
        m_document.messenger().showPanel(PanelId::Values);
        if (m_hit)
            return goTo(m_hit->spot.node, m_hit->spot.place);
        m_document.messenger().announce("The run ends with no further breakpoint hit.");
        publish();
    });
}

void Debugger::withTrace(const Then& then) {
    if (m_trace && m_ends.empty())
        return then();
    m_ends.clear();
    startTrace(then);
}

void Debugger::run(std::vector<ValueId> ends) {
    m_ends = std::move(ends);
    m_wantedStep.reset();
    startTrace([this] { m_document.messenger().showPanel(PanelId::Values); });
}

void Debugger::findNonFinite() {
    // Another step may be the first with one.
    if (std::exchange(m_wantedStep, std::nullopt))
        m_trace = nullptr;
    withTrace([this] {
        m_document.messenger().showPanel(PanelId::Values);
        if (m_nonFinite.culprit)
            goTo(m_nonFinite.culprit.node, m_nonFinite.culprit.place);
        else if (const ValueId source = m_nonFinite.source)
            m_document.viewState().reveal(m_document.model().value(source).graph, {.value = source});
        else
            m_document.messenger().announce(toLine(describe(m_nonFinite, *m_trace)));
    });
}

void Debugger::withProfile(const Then& then) {
    if (m_profile)
        return then();
    const auto profile = [overrides = m_overrides, steps = m_inputs.steps](
                             const Runtime& runtime, const VersionPtr& version, const InputPlan& plan) {
        const Model& model = version->model;
        const Feed feed = steps == StepPlan{} ? withOverridesOf(model, plan, overrides)
                                              : feedOfLastStep(runtime, model, Stepper(model, plan, steps), overrides);
        return std::make_shared<const Profile>(profileModel(runtime, version, feed));
    };
    start(profile, [this, then](const ProfilePtr& made) {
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
        const When when = whenOf(m_chosen.placeIn(m_document.model().value(value).graph));
        m_job.start([trace = m_trace, value, data,
                     when](const std::stop_token&) { return readOverride(*trace, value, data, qtImages(), when); },
                    [this, value, when](const Datum& datum) {
                        m_overrides.insert_or_assign(value, datum);
                        m_overriddenAt.insert_or_assign(value, when);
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
    m_overriddenAt.clear();
    m_profile = nullptr;
    run();
}

void Debugger::changeBreakpoints(const std::function<void(Breakpoints&)>& change) {
    change(m_breakpoints);
    m_hit.reset();
    // The iteration in which the new limit is passed may have been skipped.
    if (m_trace && m_trace->inside.skipsIterations && m_breakpoints.magnitudeAbove != m_trace->options.magnitudeLimit)
        startTrace([] {}, false);
    publish();
}

void Debugger::followVersion() {
    const Model& model = m_document.model();
    std::erase_if(m_overrides, [&](const auto& entry) { return !model.find(entry.first); });
    std::erase_if(m_ends, [&](ValueId value) { return !model.find(value); });
    std::erase_if(m_breakpoints.nodes, [&](NodeId node) { return !model.find(node); });
    const Place chosen = m_chosen.place();
    dropResults();
    if (m_followsEdits)
        startTrace([this, chosen] { choosePlace(chosen); }, false);
    Q_EMIT runChanged();
}

} // namespace netwright

#include "core/edits/verification/paired_runs.h"

#include "core/base/numbers.h"
#include "core/graph/abilities.h"

#include "core/runtime/slices.h"
#include <ranges>

namespace netwright {
namespace {

std::vector<ValueId> distinct(std::vector<ValueId> values) {
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    return values;
}

/// The bytes of values, with dynamic dimensions at these numbers.
class Sizer {
public:
    Sizer(const Version& version, SizeValues sizes) : m_version(version), m_sizes(std::move(sizes)) {}

    std::int64_t sumOf(std::span<const ValueId> values) {
        std::int64_t sum = 0;
        for (const ValueId value : values)
            sum = cappedSum(sum, of(value));
        return sum;
    }

    /// What the most demanding node reads and makes.
    std::int64_t ofOneNode() {
        const Model& model = m_version.model;
        std::int64_t most = 0;
        for (const NodeId id : model.graph(model.root).nodes) {
            std::int64_t bytes = sumOf(model.node(id).outputs);
            for (const ValueId input : model.node(id).inputs)
                bytes = cappedSum(bytes, input && isStored(model, input) ? 0 : of(input));
            most = std::max(most, model.dialect->isConstant(model.node(id)) ? 0 : bytes);
        }
        return most;
    }

private:
    std::int64_t of(ValueId value) {
        const auto [known, isNew] = m_bytes.try_emplace(&m_version.analysis.factOf(value));
        if (!isNew)
            return known->second;
        // A negative size means that the run fails before it makes the value.
        const Type type = withSizes(known->first->type, m_sizes);
        const auto isNegative = [](const Dim& dim) { return dim.size.value_or(0) < 0; };
        known->second = std::ranges::any_of(type.shape.value_or(Shape()), isNegative) ? 0 : estimatedBytes(type);
        return known->second;
    }

    const Version& m_version;
    SizeValues m_sizes;
    std::unordered_map<const Fact*, std::int64_t> m_bytes;
};

} // namespace

PairedRuns::PairedRuns(const Runtime& runtime, const Version& source, const Version& result, const EditReach& reach,
                       const Trials& trials, std::vector<OutputPair> outputs)
    : m_runtime(runtime), m_source(source), m_result(result), m_reach(reach), m_trials(trials),
      m_allOutputs(std::move(outputs)), m_outputs(m_allOutputs), m_seededSource(source.model),
      m_seededResult(result.model) {
    // Other formats need shapes at the inputs of a part in order to be converted.
    if (!result.model.dialect->ability<HasOnnxOperators>())
        return;
    m_isRandom = seedRandomOperators(m_seededSource, result.model);
    m_isRandom = seedRandomOperators(m_seededResult, source.model) || m_isRandom;
    if (!reach.touchesWhole())
        findSharedPart();
}

void PairedRuns::findSharedPart() {
    const Model& model = m_result.model;
    std::vector<ValueId> read;
    for (const NodeId node : model.graph(model.root).nodes)
        if (std::ranges::any_of(model.node(node).outputs,
                                [this](ValueId made) { return made && m_reach.affects(made); }))
            read.append_range(readsOf(model, node));
    std::erase_if(read, [&](ValueId value) {
        return m_reach.affects(value) || !model.value(value).producer || isStored(model, value);
    });
    // The runtime keeps 16-bit floats in 32 bits until they leave it, so handing one over would round it.
    const auto canBeHandedOver = [&](ValueId value) {
        const Type& type = m_result.analysis.typeOf(value);
        return type.kind == Type::Kind::Tensor && type.element != ElementType::Float16 &&
               type.element != ElementType::BFloat16 && type.element != ElementType::Unknown;
    };
    m_shares = std::ranges::all_of(read, canBeHandedOver);
    if (!m_shares)
        return;
    m_handedOver = distinct(std::move(read));
    std::erase_if(m_outputs, [this](const OutputPair& pair) {
        return pair.source == pair.result && !m_reach.affects(pair.result);
    });
    if (wantedOfResult().empty() ||
        !std::ranges::all_of(m_outputs, std::bind_front(&EditReach::affects, &m_reach), &OutputPair::result))
        shareNothing();
}

void PairedRuns::shareNothing() {
    m_shares = false;
    m_handedOver.clear();
    m_outputs = m_allOutputs;
}

std::vector<ValueId> PairedRuns::wantedOfSource() const {
    std::vector<ValueId> values = m_trials.innerValuesNeeded();
    values.append_range(m_handedOver);
    values.append_range(m_outputs | std::views::transform(&OutputPair::source));
    // A run has to give something.
    if (const std::vector<Port>& outputs = m_source.model.graph(m_source.model.root).outputs;
        values.empty() && !outputs.empty())
        values.push_back(outputs.front().value);
    return distinct(std::move(values));
}

std::vector<ValueId> PairedRuns::wantedOfResult() const {
    const Model& model = m_result.model;
    std::vector<ValueId> values = valuesOf(model.graph(model.root).outputs);
    if (!m_shares)
        return distinct(std::move(values));
    // Nodes that nothing reads yet have to run too.
    for (const NodeId node : model.graph(model.root).nodes)
        if (const std::vector<ValueId>& made = model.node(node).outputs;
            !made.empty() && made.front() &&
            std::ranges::none_of(made, [&](ValueId value) { return value && model.value(value).isRead(); }))
            values.push_back(made.front());
    std::erase_if(values, [this](ValueId value) { return !m_reach.affects(value); });
    return distinct(std::move(values));
}

std::int64_t PairedRuns::bytesFor(std::size_t runs) const {
    Sizer source(m_source, m_trials.largestSizes(m_source.model));
    Sizer result(m_result, m_trials.largestSizes(m_result.model));
    std::int64_t held = source.sumOf(fedInputs(m_source.model, m_source.model.root));
    for (const std::int64_t bytes : {source.sumOf(wantedOfSource()), result.sumOf(wantedOfResult()),
                                     result.sumOf(fedInputs(m_result.model, m_result.model.root))})
        held = cappedSum(held, bytes);
    return cappedSum(cappedProduct(held, static_cast<std::int64_t>(runs)),
                     std::max(source.ofOneNode(), result.ofOneNode()));
}

SeriesResults PairedRuns::runEach(const Model& model, RunSeries series, bool isWhole) const {
    const auto allFail = [&](const RunFailure& failure) {
        return SeriesResults{{series.feeds.size(), std::unexpected(failure)}};
    };
    try {
        series.nodes = nodesToRun(model, series.feeds.front(), isWhole ? std::span<const ValueId>() : series.outputs);
    } catch (const Refusal& broken) {
        return allFail(RunFailure(broken.what()));
    }
    const auto feedsAlike = [&](const Feed& feed) { return feed.size() == series.feeds.front().size(); };
    try {
        // A random operator goes on from where its last run left off, so each run then needs a session of its own.
        if (series.feeds.size() == 1 || (!m_isRandom && std::ranges::all_of(series.feeds, feedsAlike)))
            return runSeriesInSlices(m_runtime, model, series);
    } catch (const RunFailure& lost) {
        // Any one feed may have crashed the worker.
        if (series.feeds.size() == 1 || lost.cause == RunFailure::Cause::Exhaustion)
            return allFail(lost);
    } catch (const Refusal& unconverted) {
        return allFail(RunFailure(unconverted.what(), {}, RunFailure::Cause::Unsupported));
    }
    SeriesResults all;
    for (const Feed& feed : std::exchange(series.feeds, {})) {
        series.feeds = {feed};
        SeriesResults one = runEach(model, series, isWhole);
        all.runs.push_back(std::move(one.runs.front()));
        all.watchedThatRan.merge(one.watchedThatRan);
    }
    return all;
}

std::vector<TrialRun> PairedRuns::runBoth(std::vector<Trial> trials, const Model& source, Model result,
                                          Coverage& coverage) const {
    RunSeries ofSource{.outputs = wantedOfSource()};
    for (const Trial& trial : trials)
        ofSource.feeds.append_range(trial.samples);
    SeriesResults before = runEach(source, std::move(ofSource), true);
    m_runtime.progress(0.5);

    std::vector<TrialRun> runs;
    RunSeries ofResult{.outputs = wantedOfResult(), .watched = coverage.addWitnesses(result)};
    auto next = before.runs.begin();
    for (Trial& trial : trials) {
        TrialRun& run = runs.emplace_back(std::move(trial));
        for (std::size_t sample = 0; sample < run.trial.samples.size(); ++sample, ++next)
            if (*next)
                run.sourceValues.push_back(std::move(**next));
            else
                run.sourceFailure = next->error();
        if (run.sourceFailure)
            continue;
        try {
            run.resultFeed = m_trials.feedForResult(run.trial, run.sourceValues);
        } catch (const Refusal& misfit) {
            // The input was declared from shapes that the source itself does not keep to.
            run.sourceFailure = RunFailure(misfit.what());
            continue;
        }
        Feed& feed = ofResult.feeds.emplace_back(run.resultFeed);
        for (const ValueId value : m_handedOver)
            feed.emplace(value, run.sourceValues.front().at(value));
    }
    if (ofResult.feeds.empty())
        return runs;

    SeriesResults after = runEach(result, std::move(ofResult), !m_shares);
    coverage.noteRan(after.watchedThatRan);
    next = after.runs.begin();
    for (TrialRun& run : runs) {
        if (run.sourceFailure)
            continue;
        if (*next)
            run.resultValues = std::move(**next);
        else
            run.resultFailure = next->error();
        ++next;
    }
    return runs;
}

std::vector<TrialRun> PairedRuns::run(std::vector<Trial> trials, Coverage& coverage) const {
    return trials.empty() ? std::vector<TrialRun>()
                          : runBoth(std::move(trials), m_seededSource, m_seededResult, coverage);
}

std::vector<TrialRun> PairedRuns::runSteered(std::vector<Trial> trials, Coverage& coverage) const {
    Model source = m_seededSource;
    Model result = m_seededResult;
    return coverage.steer(source, result) ? runBoth(std::move(trials), source, result, coverage)
                                          : std::vector<TrialRun>();
}

std::expected<Feed, RunFailure> PairedRuns::runSource(const Feed& feed) const {
    return runEach(m_seededSource, {.feeds = {feed}, .outputs = wantedOfSource()}, true).runs.front();
}

std::optional<RunFailure> PairedRuns::runResult(const Feed& feed) const {
    const std::vector<ValueId> outputs = distinct(valuesOf(m_seededResult.graph(m_seededResult.root).outputs));
    const auto run = runEach(m_seededResult, {.feeds = {feed}, .outputs = outputs}, true).runs.front();
    return run ? std::nullopt : std::optional(run.error());
}

} // namespace netwright

#include "core/edits/verification/verification.h"

#include "core/analysis/query/summary.h"
#include "core/edits/catalogue.h"
#include "core/edits/verification/paired_runs.h"
#include "core/edits/verification/parting.h"
#include "core/formats/open.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/trace.h"

#include <ranges>

namespace netwright {
namespace {

using Status = Verification::Status;

/// With more weights or values, a run takes long enough for only the most telling trials to be made.
constexpr std::int64_t mostCheapBytes = 256'000'000;
constexpr int mostSteeredRounds = 4;
/// 16-bit floats have three digits, and lose some on their way.
constexpr double toleranceOfHalves = 1e-2;
/// Where values are quantised, the least rounding can move one by a whole step.
constexpr double shareOfQuantisation = 0.05;

Promise promiseOf(std::span<const Step> steps) {
    Promise weakest = steps.empty() ? Promise::OtherResults : Promise::SameResults;
    for (const Step& step : steps) {
        const Edit& edit = editNamed(step.edit);
        weakest = std::max(weakest, edit.promiseOf ? edit.promiseOf(step) : edit.promise);
    }
    return weakest;
}

bool computesInHalves(const Version& version) {
    return std::ranges::any_of(version.model.allValues(), [&](ValueId value) {
        const ElementType element = version.analysis.typeOf(value).element;
        return (element == ElementType::Float16 || element == ElementType::BFloat16) && !isStored(version.model, value);
    });
}

bool computesQuantised(const Model& model) {
    return std::ranges::any_of(model.allNodes(),
                               [&](NodeId node) { return model.dialect->traitsOf(model.node(node).op).quantizes; });
}

/// "batch = 3 and seq = 24", or nothing.
std::string describeSizes(const Trial& trial) {
    std::vector<std::string> parts;
    if (trial.rebatching)
        parts.push_back(text("a batch of {}", trial.rebatching->to));
    for (const auto& [name, number] : trial.sizes)
        parts.push_back(text("{} = {}", name, number));
    return listed(parts, 4);
}

/// " with batch = 3", " on your inputs".
std::string describeTrial(const Trial& trial) {
    const std::string sizes = describeSizes(trial);
    return trial.isGiven ? " on your inputs" : sizes.empty() ? "" : " with " + sizes;
}

/// Each float moved by a few units in its last place.
Feed nudged(Feed feed) {
    for (Datum& datum : feed | std::views::values) {
        if (!datum.tensor || datum.tensor->element != ElementType::Float32)
            continue;
        std::vector<double> numbers = readNumbers(*datum.tensor, 0, datum.tensor->elementCount());
        for (auto&& [at, number] : std::views::enumerate(numbers))
            number *= at % 3 == 0 ? 1 - 4e-7 : 1 - 1e-7;
        datum = Datum::of(makeTensor(ElementType::Float32, datum.tensor->sizes, numbers));
    }
    return feed;
}

/// Gathers what the runs show: a failure, a difference, or a doubt that keeps the two from being called the same.
class Verifier {
public:
    Verifier(const VersionPtr& source, const VersionPtr& result, std::span<const Step> steps, const Runtime& runtime,
             const VerificationOptions& options)
        : m_source(source), m_result(result), m_steps(steps), m_runtime(runtime), m_options(options),
          m_promise(promiseOf(steps)), m_reach(source->model, result->model),
          m_otherOutputs(describeOtherOutputs(source->model, result->model)),
          m_outputs(pairOutputs(source->model, result->model, m_promise <= Promise::SameValues)) {}

    Verification run() {
        // Another program may take another of the definitions than the graph does, and an edit may have dropped that.
        for (const Problem& problem : m_source->analysis.problems)
            if (problem.kind == ProblemKind::RepeatedName && problem.value)
                doubt("What the source computes is ambiguous. " + problem.message);
        const auto isItself = [](const OutputPair& pair) { return pair.source == pair.result; };
        m_found.isByStructure = m_reach.isEmpty() && std::ranges::all_of(m_outputs, isItself) &&
                                newProblems(m_source->analysis.problems, m_result->analysis.problems).empty();
        if (m_found.isByStructure)
            m_agreement = "The outputs are computed by the same nodes from the same weights, so nothing had to run.";
        else
            runTrials(Trials(*m_source, *m_result, setsBatch(), m_options.inputs));
        return conclude();
    }

private:
    Verification conclude() {
        m_found.breaksPromise =
            m_found.breaksPromise ||
            (!m_otherOutputs.empty() && (m_promise == Promise::SameResults || m_promise == Promise::ApproximatelySame));
        const bool differs = !m_difference.empty() || !m_otherOutputs.empty();
        m_found.status = differs ? Status::Different : m_doubt.empty() ? Status::Same : Status::Unverified;
        if (m_found.fails || m_otherOutputs.empty())
            m_found.reason = differs ? m_difference : m_doubt.empty() ? m_agreement : m_doubt;
        else if (!m_difference.empty() || !m_doubt.empty())
            m_found.reason = m_otherOutputs + " " + (m_difference.empty() ? m_doubt : m_difference);
        else
            m_found.reason = m_otherOutputs +
                             (m_outputs.empty() ? " The result runs." : " Values that both models have are the same.");
        if (!m_result->model.find(m_found.node))
            m_found.node = {};
        return m_found;
    }

    void doubt(const std::string& reason) {
        if (m_doubt.empty())
            m_doubt = reason;
    }

    bool setsBatch() const { return std::ranges::contains(m_steps, "set_batch", &Step::edit); }
    bool isDecided() const { return !m_difference.empty(); }

    void runTrials(const Trials& trials) try {
        PairedRuns runs(m_runtime, *m_source, *m_result, m_reach, trials, m_outputs);
        const std::optional<bool> isCheap = fitIntoMemory(runs);
        if (!isCheap)
            return;
        m_tolerance = computesInHalves(*m_source) || computesInHalves(*m_result) ? toleranceOfHalves : usualTolerance;
        m_invented = markDownstream(m_result->model, trials.inventedInputs());
        Coverage coverage(m_source->model, m_result->model, m_reach);
        std::vector<TrialRun> done = runs.run(trials.first(*isCheap), coverage);
        // The runtime may refuse a part for want of sizes that it can work out in the whole.
        if (const std::optional<RunFailure>& failure = done.front().resultFailure;
            failure && !failure->hasLoaded && runs.sharesNodes()) {
            runs.shareNothing();
            done = runs.run(trials.first(*isCheap), coverage);
        }
        const auto ranAtOtherSizes = [&](const TrialRun& run) {
            return !run.sourceFailure && !run.trial.isGiven && run.trial.sizes != trials.usualSizes();
        };
        if (trials.hasDynamicDimensions() && std::ranges::none_of(done, ranAtOtherSizes))
            done.append_range(runs.run(trials.withFewerOtherSizes(), coverage));
        const RunFailure* sourceFailure = done.front().sourceFailure ? &*done.front().sourceFailure : nullptr;
        if (std::ranges::all_of(done, [](const TrialRun& run) { return run.sourceFailure.has_value(); }))
            return tryResultAlone(*sourceFailure, runs, trials);
        if (sourceFailure && done.front().trial.isGiven)
            doubt(text("The source does not run on your inputs. {}", sourceFailure->what()));

        judge(done, runs);
        std::vector<Trial> accepted;
        for (const TrialRun& run : done)
            if (!run.sourceFailure && !run.resultFailure && !run.trial.isOnlyRun)
                accepted.push_back(run.trial);
        describeAgreement(accepted);
        for (int round = 0; round < mostSteeredRounds && !accepted.empty() && !isDecided() && coverage.missed();
             ++round) {
            m_isSteered = true;
            judge(runs.runSteered(accepted, coverage), runs);
        }
        doubtWhatWasNotShown(trials, coverage, runs);
    } catch (const Refusal& refusal) {
        doubt(refusal.what());
    }

    /// Whether there is room for more than the most telling trials, or nothing if there is none even for those.
    std::optional<bool> fitIntoMemory(PairedRuns& runs) {
        constexpr std::size_t fewestRuns = 2;
        constexpr std::size_t mostRuns = 6;
        const std::int64_t weights = std::max(countTensorBytes(m_source->model), countTensorBytes(m_result->model));
        if (weights > os::physicalMemory() / 2) {
            doubt(text("The model's {} of weights are too much to run on this machine.", humanBytes(weights)));
            return std::nullopt;
        }
        if (runs.bytesFor(fewestRuns) > m_runtime.budget)
            runs.shareNothing();
        if (const std::int64_t bytes = runs.bytesFor(fewestRuns); bytes > m_runtime.budget) {
            doubt(text("Running it would take about {}, and the memory budget is {}.", humanBytes(bytes),
                       humanBytes(m_runtime.budget)));
            return std::nullopt;
        }
        return weights <= mostCheapBytes && runs.bytesFor(mostRuns) <= std::min(m_runtime.budget, mostCheapBytes);
    }

    void tryResultAlone(const RunFailure& ofSource, const PairedRuns& runs, const Trials& trials) {
        const bool isWorthTrying = ofSource.cause != RunFailure::Cause::Exhaustion;
        const std::optional<RunFailure> failure = isWorthTrying ? runs.runResult(trials.feedWithoutSource()) : ofSource;
        if (failure && ofSource.hasLoaded && !failure->hasLoaded && failure->cause == RunFailure::Cause::Fault)
            return judgeFailure({.resultFailure = failure});
        m_found.metError = failure && failure->cause == RunFailure::Cause::Fault;
        doubt(text("The source does not run{}. {}", failure ? "" : ", though the result does", ofSource.what()));
    }

    void judge(const std::vector<TrialRun>& done, const PairedRuns& runs) {
        for (const TrialRun& run : done)
            if (run.resultFailure && !m_found.fails)
                judgeFailure(run);
        for (const TrialRun& run : done)
            if (!run.sourceFailure && !run.resultFailure)
                for (const OutputPair& pair : runs.compared())
                    if (!isDecided())
                        compare(run, pair, runs);
    }

    void judgeFailure(const TrialRun& run) {
        const RunFailure& failure = *run.resultFailure;
        const Model& model = m_result->model;
        const std::string where = model.find(failure.node) ? " at " + Addresses(model).mention(failure.node) : "";
        if (failure.cause != RunFailure::Cause::Fault)
            return doubt(text("ONNX Runtime cannot run the result. {}", failure.what()));
        const std::string sentence = text("The result fails{}{}. {}", where, describeTrial(run.trial), failure.what());
        if (run.trial.isUnusual)
            return doubt("On inputs that it may not be meant for: " + sentence);
        m_found.metError = true;
        if (restsOnInventedInput(failure.node))
            return doubt("Its new inputs had to be made up. " + sentence);
        if (const std::string other = otherSourceThatFails(); !other.empty())
            return doubt(text("'{}' does not run by itself. {}", other, sentence));
        m_found.fails = true;
        m_difference = sentence;
        m_found.node = model.find(failure.node) ? failure.node : firstChangeBehind({});
    }

    bool restsOnInventedInput(NodeId node) const {
        const Model& model = m_result->model;
        const NodeId holder = model.find(node) ? holderIn(model, model.root, node) : NodeId{};
        const auto isInvented = [this](ValueId value) { return m_invented[value.index]; };
        return holder && std::ranges::any_of(readsOf(model, holder), isInvented);
    }

    /// A model that the steps have brought in, such as one that was joined, is a source too.
    std::string otherSourceThatFails() const {
        for (Step step : m_steps)
            for (const std::string* path : step.edit == "load_weights" ? std::vector<std::string*>() : pathsIn(step))
                try {
                    const Model other = openModel(*path, m_runtime.stop);
                    runModel(m_runtime, other, makeFeed(other, {}));
                } catch (const RunFailure&) {
                    return *path;
                } catch (const Refusal&) {
                    continue; // An array.
                }
        return "";
    }

    NodeId firstChangeBehind(ValueId value) const {
        const std::vector<NodeId> changes = changesBehind(m_result->model, m_reach, value);
        return changes.empty() ? NodeId{} : innermostChangeIn(m_result->model, m_reach, changes.front());
    }

    void compare(const TrialRun& run, const OutputPair& pair, const PairedRuns& runs) {
        const std::string& name = m_result->model.value(pair.result).name;
        const Datum& now = run.resultValues.at(pair.result);
        std::vector<Datum> before;
        for (const Feed& sample : run.sourceValues)
            before.push_back(sample.at(pair.source));
        const auto otherType = [&] {
            return text("'{}' is {} where it was {}", name, describe(now.type()), describe(before.front().type()));
        };
        if (m_invented[pair.result.index] || (run.trial.isOnlyRun && run.trial.isUnusual))
            return;
        if (withoutShape(now.type()) != withoutShape(before.front().type()))
            return noteDifference(run, pair, otherType(), m_promise != Promise::OtherResults);
        if (run.trial.isOnlyRun) {
            if (now.type() != before.front().type())
                noteDifference(run, pair, otherType(), false);
            return;
        }
        if (const Summary summary = m_telling.contains(pair.result) ? Summary{} : summaryOf(now);
            summary.count > summary.nans)
            m_telling.insert(pair.result);

        // An output that a Squeeze had left without a batch has one now, even for a single sample.
        const bool gainsAxis =
            setsBatch() && now.tensor && now.tensor->sizes.size() == before.front().tensor->sizes.size() + 1;
        const std::optional<TensorError> error =
            run.trial.rebatching || gainsAxis ? errorBySample(now, before, run.trial.rebatching.value_or(Rebatching{}))
                                              : errorBetween(before.front(), now);
        if (error && error->isWithin(m_tolerance))
            return;
        // A list of sizes is meant to follow the batch.
        if (const Fact& fact = m_result->analysis.factOf(pair.result);
            run.trial.rebatching && (fact.elements || fact.data))
            return;
        if (run.trial.rebatching && (runs.isRandom() || listsFindings(m_result->model)))
            return doubt(
                text("'{}' cannot be split into samples, since the data or chance decides what it holds.", name));
        if (!error || error->shapesDiffer)
            return noteDifference(run, pair, otherType(), m_promise != Promise::OtherResults);
        const bool isPromised = m_promise <= Promise::SameValues;
        if (isPromised && mayBeRounding(run, pair, *error, runs))
            return doubt(text("'{}' is {}, which rounding alone can cause in this model.", name, describe(*error)));
        noteDifference(run, pair,
                       text("'{}' is {}{}", name, describe(*error),
                            run.trial.rebatching ? " from what each sample gives by itself" : ""),
                       isPromised);
    }

    /// Some models turn the least rounding into a large difference, as at a tie in an ArgMax.
    bool mayBeRounding(const TrialRun& run, const OutputPair& pair, const TensorError& error,
                       const PairedRuns& runs) const {
        if (error.relative() < shareOfQuantisation && computesQuantised(m_source->model))
            return true;
        const auto again =
            m_isSteered ? std::unexpected(RunFailure("")) : runs.runSource(nudged(run.trial.samples.front()));
        return again &&
               10 * errorBetween(run.sourceValues.front().at(pair.source), again->at(pair.source)).worstShare >=
                   error.worstShare;
    }

    void noteDifference(const TrialRun& run, const OutputPair& pair, const std::string& what, bool breaksPromise) {
        const Model& model = m_result->model;
        m_found.breaksPromise = breaksPromise;
        m_difference = what + describeTrial(run.trial) + (m_isSteered ? ", once the edited branch is taken." : ".");
        if (!breaksPromise && !m_options.locatesDifferences)
            return;
        const bool isObvious = !run.trial.rebatching && changesBehind(model, m_reach, pair.result).size() == 1;
        const NodeId parting = isObvious || m_isSteered || run.trial.isOnlyRun
                                   ? NodeId{}
                                   : findParting(m_runtime, m_source, m_result, run.trial, run.resultFeed, m_tolerance);
        m_found.node = parting ? innermostChangeIn(model, m_reach, parting) : firstChangeBehind(pair.result);
        if (m_found.node && (parting || isObvious))
            m_difference += text(" They first differ at {}.", Addresses(model).mention(m_found.node));
    }

    void describeAgreement(std::span<const Trial> trials) {
        std::vector<std::string> sizes;
        for (const Trial& trial : trials)
            if (const std::string one = describeSizes(trial); !one.empty() && !std::ranges::contains(sizes, one))
                sizes.push_back(one);
        const bool isBatched =
            std::ranges::any_of(trials, [](const Trial& trial) { return trial.rebatching.has_value(); });
        m_agreement = text("{} on {} of inputs{}{}.",
                           isBatched ? "Each sample of a batch gives what it gives by itself," : "The outputs agree",
                           counted(std::ssize(trials), "set"),
                           !trials.empty() && trials.front().isGiven ? ", yours included" : "",
                           sizes.empty() ? "" : " (" + joined(sizes, "; ") + ")");
    }

    void doubtWhatWasNotShown(const Trials& trials, const Coverage& coverage, const PairedRuns& runs) {
        const Model& model = m_result->model;
        for (const ValueId input : trials.reshapedInputs())
            doubt(text("The result runs, but its input '{}' takes other data than before.", model.value(input).name));
        if (const GraphId missed = coverage.missed()) {
            const Graph& graph = model.graph(missed);
            doubt(graph.function ? text("The edited function {} was never called.", titleOf(model, missed))
                                 : text("The edited {} of {} did not run on any inputs that were tried.",
                                        titleOf(model, missed), Addresses(model).mention(graph.owner)));
        }
        for (const OutputPair& pair : runs.compared()) {
            const std::string& name = model.value(pair.result).name;
            const Type& type = m_result->analysis.typeOf(pair.result);
            const bool isAlwaysEmpty = std::ranges::contains(type.shape.value_or(Shape()), Dim{0});
            if (m_invented[pair.result.index])
                doubt(text("The result runs, but '{}' depends on a new input that the source has no value for.", name));
            else if (m_reach.affects(pair.result) && !m_telling.contains(pair.result) && !isAlwaysEmpty)
                doubt(text("'{}' was empty or all NaN on every input that was tried, so it shows nothing.", name));
        }
    }

    const VersionPtr& m_source;
    const VersionPtr& m_result;
    std::span<const Step> m_steps;
    const Runtime& m_runtime;
    const VerificationOptions& m_options;
    Promise m_promise;
    EditReach m_reach;
    std::string m_otherOutputs;
    std::vector<OutputPair> m_outputs;

    double m_tolerance = usualTolerance;
    /// By value id: what depends on an input that had to be made up.
    std::vector<bool> m_invented;
    /// The outputs that have held anything but NaN.
    std::set<ValueId> m_telling;
    bool m_isSteered = false;

    Verification m_found;
    /// The first of each that was found.
    std::string m_difference;
    std::string m_doubt;
    std::string m_agreement;
};

} // namespace

std::string describe(const Verification& verification) {
    constexpr std::array headings{"Same results", "Different results", "Unverified"};
    return text("{}: {}", headings.at(std::to_underlying(verification.status)), verification.reason);
}

void refuseIfBad(const Verification& verification, std::string_view advice) {
    if (verification.isBad())
        refuse("{}{}\n{}", verification.fails ? "" : "The results should have stayed the same. ", verification.reason,
               advice);
}

std::string_view nameOf(Verification::Status status) {
    return status == Status::Same ? "same" : status == Status::Different ? "different" : "unverified";
}

Verification verify(const VersionPtr& source, const VersionPtr& result, std::span<const Step> steps,
                    const Runtime& runtime, const VerificationOptions& options) {
    return Verifier(source, result, steps, runtime, options).run();
}

} // namespace netwright

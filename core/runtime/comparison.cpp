#include "core/runtime/comparison.h"

#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/stages.h"
#include "core/runtime/trace.h"

#include "core/runtime/inside/twin_run.h"
#include <algorithm>
#include <array>
#include <ranges>

namespace netwright {
namespace {

/// Says which model a failure is in. Its node goes, since the caller could not tell whose it is.
template <class Work>
auto inModel(std::string_view which, Work work) try {
    return work();
} catch (const Refusal& refusal) {
    refuse("In the {} model: {}", which, refusal.what());
}

/// Quantised numbers under the name of real ones are not in the same units.
bool isComparable(const Datum& a, const Datum& b) {
    return !a.tensor || !b.tensor || isFloating(a.tensor->element) == isFloating(b.tensor->element);
}

bool hasInput(const Model& model, const std::string& name) {
    return std::ranges::contains(model.graph(model.root).inputs, name,
                                 [&](const Port& port) { return model.value(port.value).name; });
}

/// The inputs of one model that the other holds as weights or constants.
Feed storedByOther(const Model& model, const Model& other) {
    Feed feed;
    Addresses addresses(other);
    for (const ValueId input : fedInputs(model, model.root))
        if (const ValueId namesake = addresses.visibleValue(other.root, model.value(input).name))
            if (const TensorPtr tensor = constantOf(other, namesake))
                feed.emplace(
                    input, fitted(Datum::of(plainForm(tensor)), model.value(input).declared, model.value(input).name));
    return feed;
}

/// One model's run, with the values that wait for their partners.
struct Side {
    std::string_view name;
    Stages stages;
    std::function<ValueId(ValueId)> partnerOf;
    Feed waiting;
    std::int64_t waitingBytes = 0;
};

/// By the node of the first model's main graph that they lie in.
std::multimap<NodeId, ValueError> compareInside(const Runtime& runtime, const Version& first, const Version& second,
                                                const Pairs<Value>& values, const std::pair<Feed, Feed>& feeds,
                                                double tolerance) try {
    const DeepPairs pairs = pairInside(first.model, second.model, values);
    std::unordered_map<ValueId, ValueId> counterparts;
    for (const ValueId value : first.model.allValues())
        if (const Value& own = first.model.value(value); own.graph != first.model.root && own.producer)
            if (const ValueId partner = pairs.values.secondOf(value))
                counterparts.emplace(partner, value);
    std::multimap<NodeId, ValueError> errors;
    if (counterparts.empty())
        return errors;
    TwinRun twins(runtime, first, second, pairs, counterparts, {.tolerance = tolerance});
    twins.run({&feeds, 1});
    for (const Gap& gap : twins.gaps())
        errors.emplace(gap.place.at(0).node,
                       ValueError{gap.value, gap.worst, pairs.values.secondOf(gap.value), gap.place});
    return errors;
} catch (const RunFailure&) {
    // Both have run already. Their insides do not fit in memory, or do not take probes.
    return {};
}

InputPlan planThatGives(const Model& model, const Feed& feed, const InputPlan& whole) {
    InputPlan plan = whole;
    std::erase_if(plan.given, [&](const auto& entry) { return hasInput(model, entry.first) || entry.first.empty(); });
    for (const auto& [input, datum] : feed)
        plan.given.emplace_back(model.value(input).name, datum);
    return plan;
}

} // namespace

std::pair<Feed, Feed> feedBoth(const Runtime& runtime, const Model& first, const Model& second,
                               const Pairs<Value>& values, const InputPlan& plan) {
    // Data that only the second model has a port for is no extra to the first.
    InputPlan own = plan;
    NamedData others;
    std::ranges::copy_if(plan.given, std::back_inserter(others),
                         [&](const auto& entry) { return hasInput(second, entry.first); });
    std::erase_if(own.given,
                  [&](const auto& entry) { return hasInput(second, entry.first) && !hasInput(first, entry.first); });
    Feed theirs = inModel("second", [&] { return bindGiven(second, others); });
    for (const auto& [input, datum] : theirs)
        if (const ValueId partner = values.firstOf(input);
            partner && first.value(partner).isInput && !hasInput(first, second.value(input).name))
            own.given.emplace_back(first.value(partner).name, datum);
    for (const auto& [input, datum] : storedByOther(first, second))
        if (!std::ranges::contains(own.given | std::views::keys, first.value(input).name))
            own.given.emplace_back(first.value(input).name, datum);
    const Feed ours = inModel("first", [&] { return makeFeed(first, own); });

    std::vector<ValueId> computed;
    for (const ValueId input : fedInputs(second, second.root))
        if (const ValueId partner = values.firstOf(input); partner && !ours.contains(partner))
            computed.push_back(partner);
    Feed known = computed.empty() ? Feed{} : inModel("first", [&] { return runModel(runtime, first, ours, computed); });
    known.insert_range(ours);
    inModel("second", [&] {
        for (const ValueId input : fedInputs(second, second.root))
            if (const Value& port = second.value(input); values.firstOf(input))
                theirs.insert_or_assign(input, fitted(known.at(values.firstOf(input)), port.declared, port.name));
        theirs.merge(storedByOther(second, first));
        theirs = completed(second, std::move(theirs), plan);
    });
    return {ours, theirs};
}

std::vector<ValueError> compareValues(const Runtime& runtime, const VersionPtr& first, const VersionPtr& second,
                                      const Pairs<Value>& values, const std::pair<Feed, Feed>& feeds,
                                      double tolerance) {
    const auto& [ours, theirs] = feeds;
    Runtime halved = runtime;
    halved.budget /= 2;
    std::array sides{Side{"first", inModel("first", [&] { return Stages(halved, first, ours); }),
                          [&](ValueId value) { return values.secondOf(value); }},
                     Side{"second", inModel("second", [&] { return Stages(halved, second, theirs); }),
                          [&](ValueId value) { return values.firstOf(value); }}};
    std::unordered_map<ValueId, TensorError> errors;
    while (!sides[0].stages.isOver() || !sides[1].stages.isOver()) {
        const bool firstsTurn =
            sides[1].stages.isOver() || (!sides[0].stages.isOver() && sides[0].waitingBytes <= sides[1].waitingBytes);
        Side& side = sides[firstsTurn ? 0 : 1];
        Side& other = sides[firstsTurn ? 1 : 0];
        const auto isPaired = [&](ValueId value) { return static_cast<bool>(side.partnerOf(value)); };
        for (Stages::Result& result : inModel(side.name, [&] { return side.stages.advance(isPaired); })) {
            const auto partner = other.waiting.extract(side.partnerOf(result.value));
            if (!partner.empty()) {
                other.waitingBytes -= partner.mapped().bytes();
                const ValueId value = firstsTurn ? result.value : partner.key();
                if (isComparable(*result.datum, partner.mapped()) || !first->model.value(value).outputOf.empty())
                    errors.emplace(value, errorBetween(*result.datum, partner.mapped()));
            } else if (isPaired(result.value) && !other.stages.isOver()) {
                side.waitingBytes += result.datum->bytes();
                side.waiting.emplace(result.value, std::move(*result.datum));
            }
        }
        runtime.progress((sides[0].stages.progress() + sides[1].stages.progress()) / 2);
    }
    const auto inner = compareInside(runtime, *first, *second, values, feeds, tolerance);
    std::vector<ValueError> ordered;
    for (const NodeId node : sides[0].stages.nodes()) {
        for (auto [next, last] = inner.equal_range(node); next != last; ++next)
            ordered.push_back(next->second);
        for (const ValueId output : first->model.node(node).outputs)
            if (const auto found = errors.find(output); found != errors.end())
                ordered.push_back({output, found->second, values.secondOf(output)});
    }
    return ordered;
}

Comparison compareRuns(const Runtime& runtime, const VersionPtr& first, const VersionPtr& second,
                       const Pairs<Value>& values, const InputPlan& plan, const StepPlan& steps, double tolerance) {
    const auto feedsFor = [&](const InputPlan& given) {
        return feedBoth(runtime, first->model, second->model, values, given);
    };
    if (steps == StepPlan{})
        return {compareValues(runtime, first, second, values, feedsFor(plan), tolerance)};
    const Stepper stepper(first->model, plan, steps);
    Runtime repeating = runtime;
    repeating.repeats = true;
    repeating.progress = [](double) {};
    Feed ours;
    Feed theirs;
    for (std::int64_t step = 0;; ++step) {
        std::pair<Feed, Feed> feeds = feedsFor(planThatGives(first->model, stepper.feedOf(step, ours), plan));
        for (const auto& [input, output] : stepper.pairs())
            if (const ValueId state = values.secondOf(input); state && theirs.contains(values.secondOf(output)))
                feeds.second[state] = theirs.at(values.secondOf(output));
        ours = inModel("first", [&] { return runAsDeclared(repeating, first, feeds.first); });
        theirs = inModel("second", [&] { return runAsDeclared(repeating, second, feeds.second); });
        const bool parts = std::ranges::any_of(ours, [&](const auto& entry) {
            const auto partner = theirs.find(values.secondOf(entry.first));
            return partner != theirs.end() && !errorBetween(entry.second, partner->second).isWithin(tolerance);
        });
        if (parts || step + 1 >= steps.count)
            return {compareValues(runtime, first, second, values, feeds, tolerance), step, steps.count};
        runtime.progress(static_cast<double>(step + 1) / static_cast<double>(steps.count));
    }
}

const ValueError* firstDivergence(std::span<const ValueError> errors, double tolerance) {
    const auto found =
        std::ranges::find_if(errors, [&](const ValueError& one) { return !one.error.isWithin(tolerance); });
    return found == errors.end() ? nullptr : &*found;
}

std::string describeDivergence(const Model& first, std::span<const ValueError> errors, double tolerance) {
    if (errors.empty())
        return "The two have no computed value in common.";
    if (const ValueError* found = firstDivergence(errors, tolerance))
        return text("They first diverge at {}{}: {}.", mentionAt(first.value(found->value).producer, {}, first),
                    found->place.empty() ? "" : ", " + describe(found->place, first), describe(found->error));
    const TensorError widest =
        std::ranges::max(errors, {}, [](const ValueError& one) { return one.error.relative(); }).error;
    return text("All {} agree{}.", countOf(errors, "paired value"),
                widest.absolute == 0 ? " exactly" : "; the worst for its size is " + describe(widest));
}

} // namespace netwright

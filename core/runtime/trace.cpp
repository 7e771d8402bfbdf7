#include "core/runtime/trace.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/stages.h"
#include "core/runtime/tensor_error.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// Each takes some hundreds of bytes in both processes, and more on its way.
std::int64_t mostSummariesFor(const Runtime& runtime) {
    return std::clamp<std::int64_t>(runtime.budget / 4000, 100, 100'000);
}

bool feedsInside(const Model& model, const Feed& feed) {
    return std::ranges::any_of(feed | std::views::keys,
                               [&](ValueId value) { return model.value(value).graph != model.root; });
}

Feed runPlainly(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs) {
    const std::vector<ValueId> wanted = resultsOfRun(model, outputs);
    RunAnswer answer =
        runPart(runtime, model, nodesToRun(model, feed, outputs), feed, wanted,
                {.outputs = std::vector<RunRequest::Output>(wanted.size()), .keepsLoaded = runtime.repeats});
    return *outputsIn(answer, model, wanted);
}

Feed runInStages(const Runtime& runtime, const VersionPtr& version, const Feed& feed, std::span<const ValueId> outputs,
                 const Watch& watch = {}) {
    const std::vector<ValueId> wanted = resultsOfRun(version->model, outputs);
    const auto isWanted = [&](ValueId value) { return std::ranges::binary_search(wanted, value); };
    Feed results;
    for (Stages stages(runtime, version, feed, outputs, watch); !stages.isOver(); runtime.progress(stages.progress()))
        for (Stages::Result& result : stages.advance(isWanted))
            if (isWanted(result.value))
                results.emplace(result.value, std::move(*result.datum));
    // These are inputs and constants.
    std::vector<ValueId> rest = wanted;
    std::erase_if(rest, [&](ValueId value) { return results.contains(value); });
    if (!rest.empty())
        results.merge(runPlainly(runtime, version->model, feed, rest));
    return results;
}

Datum fetchInside(const Runtime& runtime, const Trace& trace, const Feed& known, ValueId value, When when) {
    const Model& model = trace.version->model;
    checkReachable(trace, value);
    std::vector<PlaceView> places = trace.placesOf(model.value(value).graph);
    std::erase_if(places, [&](PlaceView place) { return !When{.calls = when.calls}.matches(place); });
    if (places.empty())
        return {Type::Kind::Sequence};
    when.calls = whenOf(places.front()).calls;
    if (const auto [given, home] = homeOf(model, value, places.front()); given != value) {
        when.calls = whenOf(home).calls;
        return given ? fetch(runtime, trace, given, when) : Datum{};
    }
    const NodeId holder = places.front().front().node;
    std::vector<ValueId> ends = model.node(holder).outputs;
    std::erase(ends, ValueId{});
    Feed feed = known;
    std::erase_if(feed, [&](const auto& entry) { return std::ranges::contains(ends, entry.first); });
    Stages stages(runtime, trace.version, feed, ends,
                  {.onlyAt = trace.options.onlyAt, .captured = value, .capturedAt = when});
    try {
        while (!stages.isOver())
            stages.advance([](ValueId) { return false; });
    } catch (const RunFailure&) {
        if (!trace.failure || trace.failure->node != holder)
            throw;
    }
    std::vector<Datum>& times = stages.inside().captures;
    return times.size() == 1 ? times.front() : Datum{Type::Kind::Sequence, nullptr, std::move(times)};
}

/// The runtime computes 16-bit floats in 32 bits and rounds only what leaves it, and the optimiser cannot fuse across
/// a value that is asked for. So looking changes results in just these two cases.
void findDisturbed(const Runtime& runtime, Trace& trace, std::span<const ValueId> outputs) {
    if ((!runtime.optimize && !trace.hasHalfPrecision()) || runtime.asDeclared ||
        feedsInside(trace.version->model, trace.feed))
        return;
    try {
        for (const auto& [value, plain] : runPlainly(runtime, trace.version->model, trace.feed, outputs))
            if (const Datum* probed = trace.datumOf(value);
                probed && errorBetween(plain, *probed).relative() > usualTolerance)
                trace.disturbed.push_back(value);
    } catch (const RunFailure& failure) {
        // A model in bfloat16 runs only with the casts that come with the probes.
        if (failure.cause != RunFailure::Cause::Unsupported)
            throw;
    }
}

} // namespace

const Summary* Trace::summaryOf(ValueId value) const {
    const auto found = summaries.find(value);
    return found == summaries.end() ? nullptr : &found->second;
}

const Summary* Trace::summaryAt(ValueId value, PlaceView place) const {
    const auto [given, home] = homeOf(version->model, value, place);
    return home.empty() ? summaryOf(given) : innerSummaryOf(inside, given, home);
}

const Datum* Trace::datumOf(ValueId value) const {
    if (feed.contains(value))
        return version->model.value(value).graph == version->model.root ? &feed.at(value) : nullptr;
    return kept.contains(value) ? &kept.at(value) : nullptr;
}

bool Trace::isOverridden(ValueId value, PlaceView place) const {
    return feed.contains(value) && (!options.onlyAt.contains(value) || options.onlyAt.at(value).matches(place));
}

void Trace::forEachStep(const StepVisitor& visit) const {
    const auto untilFailure = [&](NodeId node, PlaceView place) {
        const bool fails = failure && (failure->node == node ||
                                       (failure->inner == node && std::ranges::equal(*failure->place, place)));
        return visit(node, place) && !fails;
    };
    for (const NodeId node : nodes)
        if (!forEachStepOf(version->model, inside, node, {}, untilFailure))
            return;
}

std::vector<PlaceView> Trace::placesOf(GraphId graph) const {
    std::vector<PlaceView> places;
    for (const Place& place : inside.visits | std::views::keys)
        if (place.back().graph == graph)
            places.emplace_back(place);
    // An edit can give an early node a late id.
    Addresses addresses(version->model);
    const auto keyOf = [&](const Level& level) { return std::pair(addresses.positionOf(level.node), level.iteration); };
    std::ranges::stable_sort(
        places, [&](PlaceView a, PlaceView b) { return std::ranges::lexicographical_compare(a, b, {}, keyOf, keyOf); });
    return places;
}

bool Trace::hasHalfPrecision() const {
    return std::ranges::any_of(summaries | std::views::values,
                               [](const Summary& summary) { return isHalfPrecision(summary.type.element); });
}

Trace traceModel(const Runtime& runtime, const VersionPtr& version, Feed feed, std::span<const ValueId> outputs,
                 const TraceOptions& options) {
    const std::vector<ValueId> results = resultsOfRun(version->model, outputs);
    const auto isResult = [&](ValueId value) { return std::ranges::binary_search(results, value); };
    Stages stages(runtime, version, feed, outputs,
                  {.mostSummaries = mostSummariesFor(runtime),
                   .magnitudeLimit = options.magnitudeLimit,
                   .keptAt = options.keptAt,
                   .onlyAt = options.onlyAt});
    Trace trace{
        .version = version, .feed = std::move(feed), .nodes = {std::from_range, stages.nodes()}, .options = options};
    for (const auto& [value, datum] : trace.feed)
        if (trace.datumOf(value))
            trace.summaries.emplace(value, summaryOf(datum));

    // If not all fits, half of the room goes to the small values, and half to what crosses from stage to stage, from
    // which any other is soon computed again.
    std::int64_t room = options.isThorough ? runtime.budget / 2 : 0;
    const std::int64_t largestSpare = stages.expectedBytes() <= room ? room : room / 2 / std::ssize(trace.nodes);
    try {
        while (!stages.isOver()) {
            for (auto& [value, summary, datum, carried] : stages.advance(isResult, largestSpare, room)) {
                trace.summaries.emplace(value, std::move(summary));
                if (datum && (isResult(value) || datum->bytes() <= room)) {
                    room = std::max<std::int64_t>(room - datum->bytes(), 0);
                    trace.kept.emplace(value, std::move(*datum));
                }
            }
            runtime.progress(stages.progress());
        }
    } catch (const RunFailure& failure) {
        trace.failure = failure;
    }
    trace.inside = std::move(stages.inside());
    trace.summaries.insert_range(trace.inside.totals);
    trace.watched = stages.watched();
    try {
        if (!trace.failure && options.isThorough)
            findDisturbed(runtime, trace, outputs);
    } catch (const RunFailure& failure) {
        trace.failure = failure;
    }
    return trace;
}

void checkReachable(const Trace& trace, ValueId value) {
    const Model& model = trace.version->model;
    const GraphId graph = model.value(value).graph;
    if (graph == model.root)
        return;
    if (!trace.watched.contains(graph))
        refuse("Values inside {} cannot be looked at.", titleOf(model, graph));
    if (const Type& type = trace.version->analysis.typeOf(value); !canBeWatched(type))
        refuse("Inside a subgraph or a function, only tensors of numbers can be looked at. '{}' is {}.",
               model.value(value).name, describe(type));
}

Datum fetch(const Runtime& runtime, const Trace& trace, ValueId value, When when) {
    const Model& model = trace.version->model;
    if (const Datum* datum = trace.datumOf(value))
        return *datum;
    if (const TensorPtr tensor = constantOf(model, value))
        return Datum::of(plainForm(tensor));
    Feed known = trace.feed;
    known.insert_range(trace.kept);
    if (model.value(value).graph != model.root)
        return fetchInside(runtime, trace, known, value, std::move(when));
    // In stages again, which rounds 16-bit floats as the trace did.
    return runInStages(runtime, trace.version, known, {&value, 1}, {.onlyAt = trace.options.onlyAt}).at(value);
}

void diagnose(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs,
              const RunFailure& failure) {
    if (failure.cause == RunFailure::Cause::Exhaustion)
        throw failure;
    const VersionPtr version = makeVersion(model, runtime.stop);
    for (Stages stages(runtime, version, feed, outputs, {.mostSummaries = 1}); !stages.isOver();)
        stages.advance([](ValueId) { return false; });
    if (failure.cause == RunFailure::Cause::Unsupported)
        throw RunFailure(text("{} It runs with each value rounded as declared.", failure.what()), failure.node,
                         failure.cause);
    throw RunFailure(text("Each node runs, but the model as a whole does not. {}", failure.what()), failure.node);
}

Feed runModel(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs) {
    try {
        if (runtime.asDeclared || feedsInside(model, feed))
            return runInStages(runtime, makeVersion(model, runtime.stop), feed, outputs);
        return runPlainly(runtime, model, feed, outputs);
    } catch (const RunFailure& failure) {
        diagnose(runtime, model, feed, outputs, failure);
    }
}

Feed runAsDeclared(const Runtime& runtime, const VersionPtr& version, const Feed& feed) {
    return runInStages(runtime, version, feed, {});
}

std::string describeDisturbance(const Trace& trace) {
    std::vector<std::string> names;
    for (const ValueId value : trace.disturbed)
        names.push_back("'" + trace.version->model.value(value).name + "'");
    return names.empty() ? ""
                         : text("A plain run gives other numbers for {}: the runtime keeps more precision in values "
                                "that nobody looks at.",
                                listed(names, 3));
}

} // namespace netwright

#include "core/runtime/trace.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/onnx/inner_values.h"
#include "core/runtime/stages.h"
#include "core/runtime/tensor_error.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

Feed runPlainly(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs) {
    const std::vector<ValueId> wanted = resultsOfRun(model, outputs);
    RunAnswer answer = runPart(runtime, model, nodesToRun(model, feed, outputs), feed, wanted,
                               {.outputs = std::vector<RunRequest::Output>(wanted.size())});
    Feed results;
    for (auto&& [value, output] : std::views::zip(wanted, answer.outputs))
        results.emplace(value, std::move(*output.datum));
    return results;
}

/// The runtime computes 16-bit floats in 32 bits and rounds only what leaves it, and the optimiser cannot fuse across
/// a value that is asked for. So looking changes results in just these two cases.
void findDisturbed(const Runtime& runtime, Trace& trace, std::span<const ValueId> outputs) {
    const auto isHalf = [](const Summary& summary) {
        return summary.type.element == ElementType::Float16 || summary.type.element == ElementType::BFloat16;
    };
    if (!runtime.optimize && std::ranges::none_of(trace.summaries | std::views::values, isHalf))
        return;
    for (const auto& [value, plain] : runPlainly(runtime, trace.version->model, trace.feed, outputs))
        if (const Datum* probed = trace.datumOf(value);
            probed && errorBetween(plain, *probed).relative() > usualTolerance)
            trace.disturbed.push_back(value);
}

} // namespace

const Summary* Trace::summaryOf(ValueId value) const {
    const auto found = summaries.find(value);
    return found == summaries.end() ? nullptr : &found->second;
}

const Datum* Trace::datumOf(ValueId value) const {
    return feed.contains(value) ? &feed.at(value) : kept.contains(value) ? &kept.at(value) : nullptr;
}

Trace traceModel(const Runtime& runtime, const VersionPtr& version, Feed feed, std::span<const ValueId> outputs) {
    const std::vector<ValueId> results = resultsOfRun(version->model, outputs);
    const auto isResult = [&](ValueId value) { return std::ranges::binary_search(results, value); };
    Stages stages(runtime, version, feed, outputs);
    Trace trace{version, std::move(feed), {std::from_range, stages.nodes()}};
    for (const auto& [value, datum] : trace.feed)
        trace.summaries.emplace(value, summaryOf(datum));

    // If not all fits, half of the room goes to the small values, and half to what crosses from stage to stage, from
    // which any other is soon computed again.
    std::int64_t room = runtime.budget / 2;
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
        findDisturbed(runtime, trace, outputs);
    } catch (const RunFailure& failure) {
        trace.failure = failure;
    }
    return trace;
}

Datum fetch(const Runtime& runtime, const Trace& trace, ValueId value) {
    const Model& model = trace.version->model;
    if (const Datum* datum = trace.datumOf(value))
        return *datum;
    if (const TensorPtr tensor = constantOf(model, value))
        return Datum::of(plainForm(tensor));
    Feed known = trace.feed;
    known.insert_range(trace.kept);
    if (model.value(value).graph != model.root) {
        const InnerProbe probe(*trace.version, value);
        return probe.read(runModel(runtime, probe.model(), known, probe.outputs()));
    }
    // In stages again, which exposes all on the way, and so rounds 16-bit floats as the trace did.
    for (Stages stages(runtime, trace.version, known, {&value, 1}); !stages.isOver();
         runtime.progress(stages.progress()))
        for (Stages::Result& result : stages.advance([value](ValueId made) { return made == value; }))
            if (result.value == value)
                return std::move(*result.datum);
    return runModel(runtime, model, known, {&value, 1}).at(value);
}

void diagnose(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs,
              const RunFailure& failure) {
    if (failure.cause == RunFailure::Cause::Exhaustion)
        throw failure;
    for (Stages stages(runtime, makeVersion(model, runtime.stop), feed, outputs); !stages.isOver();)
        stages.advance([](ValueId) { return false; });
    throw RunFailure(text("Each node runs, but the model as a whole does not. {}", failure.what()), failure.node);
}

Feed runModel(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs) try {
    return runPlainly(runtime, model, feed, outputs);
} catch (const RunFailure& failure) {
    diagnose(runtime, model, feed, outputs, failure);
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

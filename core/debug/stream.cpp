#include "core/debug/stream.h"

namespace netwright {
namespace {

Feed withOverrides(Feed feed, Feed overrides) {
    overrides.merge(feed);
    return overrides;
}

/// For the runs of one step, whose progress is a part of the whole.
Runtime runtimeOfStep(const Runtime& runtime, std::int64_t step, std::int64_t count) {
    Runtime own = runtime;
    own.repeats = count > 1;
    own.progress = [&runtime, step, count](double share) {
        runtime.progress((static_cast<double>(step) + share) / static_cast<double>(count));
    };
    return own;
}

} // namespace

Extent Extent::of(const Summary* summary) {
    if (!summary || !summary->hasRange())
        return {.isFinite = !summary || summary->nonFinite() == 0};
    const auto narrowed = [](double number) { return static_cast<float>(std::clamp(number, -3e38, 3e38)); };
    return {narrowed(summary->lowest), narrowed(summary->highest), summary->nonFinite() == 0};
}

StreamTrace traceSteps(const Runtime& runtime, const VersionPtr& version, const Stepper& stepper,
                       const StreamRequest& request) {
    const std::size_t values = version->model.valueCapacity();
    const auto mostKept = static_cast<std::size_t>(runtime.budget / 4) / sizeof(Extent) / (values + 1);
    StreamTrace stream;
    for (Feed outputs;; ++stream.step) {
        const bool isLast = stream.step + 1 >= stepper.count();
        TraceOptions options = request.options;
        options.isThorough = isLast;
        stream.trace = traceModel(runtimeOfStep(runtime, stream.step, stepper.count()), version,
                                  withOverrides(stepper.feedOf(stream.step, outputs), request.overrides),
                                  isLast ? request.ends : std::vector<ValueId>(), options);
        if (stepper.count() > 1 && stream.extents.size() < mostKept) {
            std::vector<Extent>& extents = stream.extents.emplace_back(values);
            for (const auto& [value, summary] : stream.trace.summaries)
                extents[value.index] = Extent::of(&summary);
        }
        if (isLast || stream.trace.failure || (request.stopsAt && request.stopsAt(stream.trace, stream.step)))
            return stream;
        for (const FeedBack& pair : stepper.pairs())
            outputs[pair.output] = fetch(runtime, stream.trace, pair.output);
    }
}

Feed feedOfLastStep(const Runtime& runtime, const Model& model, const Stepper& stepper, const Feed& overrides) {
    Feed feed = withOverrides(stepper.feedOf(0), overrides);
    for (std::int64_t step = 0; step + 1 < stepper.count(); ++step) {
        try {
            const Feed outputs = runModel(runtimeOfStep(runtime, step, stepper.count()), model, feed);
            feed = withOverrides(stepper.feedOf(step + 1, outputs), overrides);
        } catch (const RunFailure& failure) {
            throw RunFailure(stepPrefix(step, stepper.count()) + failure.what(), failure.node, failure.cause);
        }
    }
    return feed;
}

std::string stepPrefix(std::int64_t step, std::int64_t count) {
    return count > 1 ? text("In the {} of {} steps: ", ordinal(step + 1), grouped(count)) : "";
}

} // namespace netwright

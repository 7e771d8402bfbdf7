#pragma once

#include "core/runtime/steps.h"
#include "core/runtime/trace.h"

/// A model run for several steps.
namespace netwright {

/// A value at one time.
struct Extent {
    float lowest = NAN;
    float highest = NAN;
    bool isFinite = true;

    static Extent of(const Summary* summary);
};

struct StreamTrace {
    /// Of the last step that ran, from 0.
    Trace trace;
    std::int64_t step = 0;
    /// By step and value id, for as many steps as the budget holds.
    std::vector<std::vector<Extent>> extents;
};

struct StreamRequest {
    /// They hold in every step.
    Feed overrides;
    /// What the last step runs up to.
    std::vector<ValueId> ends;
    TraceOptions options;
    /// Whether to stop after a step. One that fails is the last anyway.
    std::function<bool(const Trace&, std::int64_t)> stopsAt;
};

/// Looks at every value of each step.
StreamTrace traceSteps(const Runtime& runtime, const VersionPtr& version, const Stepper& stepper,
                       const StreamRequest& request);

/// Runs all steps but the last plainly, and returns the inputs of that one.
Feed feedOfLastStep(const Runtime& runtime, const Model& model, const Stepper& stepper, const Feed& overrides);

/// "In the 3rd of 20 steps: ", or nothing if there is only one.
std::string stepPrefix(std::int64_t step, std::int64_t count);

} // namespace netwright

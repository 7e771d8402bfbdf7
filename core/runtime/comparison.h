#pragma once

#include "core/analysis/diff/diff.h"
#include "core/analysis/version.h"
#include "core/runtime/inputs.h"
#include "core/runtime/runtime.h"
#include "core/runtime/steps.h"
#include "core/runtime/tensor_error.h"

/// Two models run on the same inputs.
namespace netwright {

/// A value of the first model, and how far its partner is from it.
struct ValueError {
    ValueId value;
    TensorError error;
    ValueId partner;
    /// Inside a body or a function, the error is the worst of all times, and this is where it first was too large.
    Place place;
};

/// The inputs for both. The plan is for the first, and each input of the second gets what its partner holds there, even
/// if that is computed. One with no partner is taken by name from the plan or from the other model's weights, or
/// generated.
std::pair<Feed, Feed> feedBoth(const Runtime& runtime, const Model& first, const Model& second,
                               const Pairs<Value>& values, const InputPlan& plan);

/// Every computed value that has a partner, in the order of the first model's run. The two take turns, so that memory
/// holds about a stage of each. The values inside a node come before its outputs, in the order in which they part.
std::vector<ValueError> compareValues(const Runtime& runtime, const VersionPtr& first, const VersionPtr& second,
                                      const Pairs<Value>& values, const std::pair<Feed, Feed>& feeds,
                                      double tolerance = usualTolerance);

struct Comparison {
    std::vector<ValueError> errors;
    /// From 0: the first step in which the outputs part, or else the last.
    std::int64_t step = 0;
    std::int64_t steps = 1;
};

/// Runs both on the inputs of the first. Over several steps, each carries its own state.
Comparison compareRuns(const Runtime& runtime, const VersionPtr& first, const VersionPtr& second,
                       const Pairs<Value>& values, const InputPlan& plan, const StepPlan& steps = {},
                       double tolerance = usualTolerance);

/// Null if all agree.
const ValueError* firstDivergence(std::span<const ValueError> errors, double tolerance);

/// Where they first part, or how well they agree.
std::string describeDivergence(const Model& first, std::span<const ValueError> errors, double tolerance);

} // namespace netwright

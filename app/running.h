#pragma once

#include "app/command.h"
#include "app/output.h"
#include "core/edits/verification/verification.h"
#include "core/graph/address.h"
#include "core/runtime/comparison.h"
#include "core/runtime/input_source.h"
#include "core/workers/run_worker.h"

/// What the commands that run a model share.
namespace netwright {

/// The flags that say what the inputs are, and the limits of a run.
std::vector<Option> inputOptions(const std::string& usualSeconds);
/// `own`, and then the flags for inputs and for the runtime.
std::vector<Option> withRunOptions(std::vector<Option> own);

/// `own`, and then the flags for several steps.
std::vector<Option> withStepOptions(std::vector<Option> own);

/// Whether any flag says what the inputs are.
bool namesInputs(const Invocation& given);
InputChoices inputChoicesFor(const Model& model, const Invocation& given);
StepPlan stepPlanFor(const Invocation& given);
InputPlan inputPlanFor(const Model& model, const Invocation& given);
RunOptions runOptionsFor(const Invocation& given, RunOptions options = {});

/// Refuses what is not a number of zero or more.
std::optional<double> numberOf(const Invocation& given, const std::string& flag);
/// NAME=TEXT, split at the first sign.
std::pair<std::string, std::string> splitAssignment(const std::string& word, const std::string& flag);

/// Refuses a result that fails or breaks a promise.
void refuseIfBad(const Verification& verification);
Json jsonOf(const Verification& verification);

/// Its `index`, `name` and `op`.
Json jsonOf(const Model& model, Addresses& addresses, NodeId node);
/// With `iterations` and `calls` too, outermost first.
Json jsonOf(const Model& model, Addresses& addresses, NodeId node, PlaceView place);
/// Its `value` and its three measures.
Json jsonOfError(const Model& model, const ValueError& found);

} // namespace netwright

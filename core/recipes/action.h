#pragma once

#include "core/edits/verification/verification.h"
#include "core/recipes/history.h"

/// The one way in which the commands, the window and recovery change a model.
namespace netwright {

/// What a user asks for at one time.
struct Action {
    std::vector<Step> steps;
    /// A refusal names its step by number, and the result must have no problem that the source did not.
    bool isRecipe = false;
    /// Converts the opset first if a step needs a newer one.
    bool convertsOpset = false;
    /// Repeats each step in every group like the one that it is in.
    bool inAllAlike = false;
    /// If not, a recipe's refusal comes without the number of its step.
    bool numbersSteps = true;
};

struct ActionOptions {
    std::stop_token stop;
    /// For edits that run the model, and for verification.
    const Runtime* runtime = nullptr;
    /// With this and a runtime, the result is verified once, after the last step. The window does that afterwards.
    std::optional<VerificationOptions> verification;
    std::function<void(const Step&, const VersionPtr&)> afterStep;
};

struct Outcome {
    VersionPtr version;
    /// As they were taken, which may be more than were asked for.
    std::vector<Step> steps;
    /// What the edits have to say, beyond the changes.
    std::vector<std::string> notes;
    Verification verification;
    /// The path of the samples that a step was given, which `steps` no longer need.
    std::string samples;

    /// For an action of at least one step.
    History::Entry asEntry(std::string title) const;
};

/// The inputs that the user has given or, if there are none, the first of an action's samples. Generated inputs lie
/// outside the ranges that samples have calibrated, and would make a good quantisation look bad.
InputPlan inputsToVerifyWith(InputPlan given, const Model& model, const std::string& samples, const Runtime& runtime);

/// Refuses a step that does not fit. What to do about a bad verification is left to the caller.
Outcome perform(const VersionPtr& version, const Action& action, const ActionOptions& options = {});

} // namespace netwright

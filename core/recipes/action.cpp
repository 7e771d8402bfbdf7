#include "core/recipes/action.h"

#include "core/analysis/inference/operators.h"
#include "core/edits/catalogue.h"
#include "core/recipes/alike.h"
#include "core/recipes/shared_draft.h"
#include "core/runtime/sample_set.h"

namespace netwright {
namespace {

void carryOut(const Step& step, const Action& action, const ActionOptions& options, Outcome& outcome) {
    const VersionPtr start = outcome.version;
    const auto take = [&](const Step& one) {
        Applied applied = applyStep(outcome.version, one, options.stop, options.runtime);
        outcome.version = std::move(applied.version);
        outcome.steps.push_back(applied.repeatableStep.value_or(one));
        if (options.afterStep)
            options.afterStep(one, outcome.version);
        return std::move(applied.notes);
    };
    try {
        outcome.notes.append_range(take(step));
    } catch (const NeedsOpset& need) {
        if (!action.convertsOpset)
            throw;
        outcome.notes.push_back(text("That needs opset {}, so the model is converted first.", need.version));
        outcome.notes.append_range(take({"convert_opset", {{"to", need.version}}}));
        outcome.notes.append_range(take(readdressedFor(outcome.version->model, *start, step)));
    }
    if (const std::optional<Alike> alike = action.inAllAlike ? alikeFor(*start, step) : std::nullopt) {
        repeatInAlike(*start, step, [&]() -> const Model& { return outcome.version->model; }, take);
        outcome.notes.push_back(text("Does this in {} like '{}'.", counted(alike->count, "group"), alike->name));
    }
}

void carryOutNumbered(const Step& step, const Action& action, const ActionOptions& options, Outcome& outcome) try {
    carryOut(step, action, options, outcome);
} catch (const Refusal& refusal) {
    if (!action.isRecipe || !action.numbersSteps)
        throw;
    refuse("Step {} ({}): {}", &step - action.steps.data() + 1, step.edit, refusal.what());
}

void refuseNewProblems(const Version& before, const Version& after, std::span<const Step> steps) {
    constexpr std::size_t mostShown = 10;
    std::vector<Problem> added = newProblems(before.analysis.problems, after.analysis.problems);
    // Another model brings its warnings along, and new sizes may be ones that runtimes disagree on.
    const bool bringsModel = std::ranges::any_of(
        steps, [](const Step& step) { return step.edit == "join" || step.edit == "unfold" || step.edit == "paste"; });
    std::erase_if(added, [&](const Problem& problem) {
        return problem.kind == ProblemKind::DisputedDimension || (bringsModel && problem.severity == Severity::Warning);
    });
    std::string details;
    for (const Problem& problem : std::span(added).first(std::min(added.size(), mostShown)))
        details += text("\n  {}: {}", nameOf(problem.kind), problem.message);
    if (!added.empty())
        refuse("The result would have {}:{}", countOf(added, "new problem"), details);
}

std::string samplesOf(std::span<const Step> steps) {
    for (const Step& step : steps)
        if (const auto found = step.arguments.find("samples"); found != step.arguments.end())
            if (const auto* path = std::get_if<std::string>(&found->second))
                return *path;
    return "";
}

} // namespace

InputPlan inputsToVerifyWith(InputPlan given, const Model& model, const std::string& samples, const Runtime& runtime) {
    if (!given.given.empty() || samples.empty() || !runtime.samples)
        return given;
    try {
        const InputChoices choices{.picture = runtime.samples->picture, .generatesRest = false};
        InputPlan first = SampleSet(model, samples, choices, runtime.samples->images).planOf(0);
        makeFeed(model, first);
        return first;
    } catch (const Refusal&) {
        // They are for a version in the middle of a recipe, which has other inputs.
        return given;
    }
}

History::Entry Outcome::asEntry(std::string title) const {
    return {.title = std::move(title),
            .step = steps.front(),
            .version = version,
            .further = {steps.begin() + 1, steps.end()},
            .samples = samples};
}

Outcome perform(const VersionPtr& version, const Action& action, const ActionOptions& options) {
    Outcome outcome{.version = version,
                    .verification = {.reason = "Verification was turned off."},
                    .samples = samplesOf(action.steps)};
    const bool mayShareDrafts = !options.afterStep && !action.inAllAlike;
    for (std::span<const Step> rest = action.steps; !rest.empty();) {
        const auto [count, result] =
            mayShareDrafts ? applyInOneDraft(outcome.version, rest, options.stop, options.runtime) : StepsTaken{};
        if (result) {
            outcome.version = result->version;
            outcome.notes.append_range(result->notes);
            outcome.steps.append_range(rest.first(count));
        }
        for (const Step& step : rest.first(result ? 0 : count))
            carryOutNumbered(step, action, options, outcome);
        rest = rest.subspan(count);
    }
    if (action.isRecipe)
        refuseNewProblems(*version, *outcome.version, action.steps);
    if (!options.verification || !options.runtime)
        return outcome;
    VerificationOptions verification = *options.verification;
    verification.inputs = [&](const Model& model) {
        const auto& chosen = options.verification->inputs;
        return inputsToVerifyWith(chosen ? chosen(model) : InputPlan(), model, outcome.samples, *options.runtime);
    };
    outcome.verification = verify(version, outcome.version, outcome.steps, *options.runtime, verification);
    return outcome;
}

} // namespace netwright

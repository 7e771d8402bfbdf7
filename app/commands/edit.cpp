#include "app/command.h"
#include "app/offscreen.h"
#include "app/output.h"
#include "app/running.h"
#include "core/analysis/diff/changes.h"
#include "core/analysis/query/cost.h"
#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/edits/catalogue.h"
#include "core/edits/parameters/kinds.h"
#include "core/edits/reference.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/recipes/action.h"
#include "core/recipes/recipe.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

constexpr std::string_view outputHelp =
    "The file to write: binary, or text if it ends in .textproto, .json, .onnxtxt or .pbtxt. Weights may go beside it";

Option::Takes takesFor(ParameterKind::Words words) {
    using enum Option::Takes;
    return std::array{Nothing, One, Repeated, Several}.at(std::to_underlying(words));
}

Option optionFor(const Parameter& parameter) {
    std::string dashed = parameter.name;
    std::ranges::replace(dashed, '_', '-');
    return {"--" + dashed + (dashed == parameter.name ? "" : ",--" + parameter.name), parameter.help,
            takesFor(kindOf(parameter).words), placeholderFor(parameter), parameter.required};
}

Step stepFrom(const Edit& edit, const std::map<std::string, std::vector<std::string>>& values) {
    Step step{edit.id};
    for (const Parameter& parameter : edit.parameters)
        if (const auto given = values.find(split(optionFor(parameter).names, ',').front()); given != values.end())
            step.arguments.emplace(parameter.name, parseArgument(parameter, given->second));
    return step;
}

bool hasSamples(std::span<const Step> steps) {
    return std::ranges::any_of(steps, [](const Step& step) { return step.arguments.contains("samples"); });
}

/// Refuses a result that fails or breaks a promise.
Outcome performVerified(const VersionPtr& before, std::span<const Step> steps, const Invocation& given,
                        const RunWorker& worker) {
    // Only images need Qt.
    std::optional<Offscreen> application;
    if (given.has("--inputs") || given.has("--input") || hasSamples(steps))
        application.emplace(given.program, false);
    ActionOptions options{.runtime = &worker.runtime()};
    if (!given.has("--no-verify"))
        options.verification = {.inputs = std::bind_back(inputPlanFor, std::cref(given))};
    Outcome outcome = perform(before, {{std::from_range, steps}, true}, options);
    refuseIfBad(outcome.verification);
    return outcome;
}

ExitStatus editAndSave(const Path& source, std::span<const Step> steps, const Invocation& given) {
    const bool dryRun = given.has("--dry-run");
    if (!dryRun && !given.has("--output"))
        refuse("Give the file to write with -o, or --dry-run to write nothing.");
    const WeightStorage storage = storageFor(given);
    RunWorker worker(runOptionsFor(given, {.timeLimit = usualVerificationLimit}));
    if (hasSamples(steps)) {
        worker.warmUp();
        os::prepareHeap();
    }
    Model model = openModel(source);
    Changes changes;
    std::vector<std::string> notes;
    Verification verification{Verification::Status::Same, "There are no steps, so nothing has changed."};
    if (!steps.empty()) {
        const VersionPtr before = makeVersion(std::move(model));
        const Outcome outcome = performVerified(before, steps, given, worker);
        const VersionPtr& after = outcome.version;
        notes = outcome.notes;
        verification = outcome.verification;
        changes = findChanges(*before, *after);
        notes.append_range(changes.sentences);
        notes.append_range(describeSavings(before, after));
        model = after->model;
    }
    if (!dryRun)
        writeOutputs(given, [&] { return std::vector{planSave(model, given.one("--output"), {}, storage)}; });

    if (given.has("--json")) {
        printJson({{"output", dryRun ? Json() : Json(given.one("--output"))},
                   {"nodes", model.graph(model.root).nodes.size()},
                   {"nodes_removed", changes.removed.size()},
                   {"nodes_added", changes.added.size()},
                   {"bytes_removed", changes.bytesRemoved},
                   {"verification", jsonOf(verification)}});
        return Done;
    }
    for (const std::string& sentence : notes)
        printLine(sentence);
    printLine(describe(verification));
    printLine(dryRun ? "Nothing was written." : text("Wrote {}.", given.one("--output")));
    return Done;
}

ExitStatus runEdit(const Invocation& given) {
    if (given.has("--reference")) {
        for (const auto line : std::views::split(trimmed(referencePage()), '\n'))
            printLine(std::string_view(line));
        return Done;
    }
    if (!given.has("FILE"))
        refuse("Give the model to edit. See 'netwright edit --help'.");
    if (given.has("--recipe") == !given.nested.empty())
        refuse("Give either an edit or --recipe. See 'netwright edit --help'.");
    const std::vector<Step> steps = given.has("--recipe")
                                        ? readRecipe(given.one("--recipe"))
                                        : std::vector{stepFrom(editNamed(given.nested), given.nestedValues)};
    return editAndSave(given.one("FILE"), steps, given);
}

ExitStatus runJoin(const Invocation& given) {
    const std::vector<std::string> files = given.all("FILE");
    if (files.size() < 2)
        refuse("Give at least two models to join.");
    Step step = stepFrom(editNamed("join"), given.values);
    step.arguments["models"] = std::vector(files.begin() + 1, files.end());
    return editAndSave(files.front(), {&step, 1}, given);
}

std::vector<Option> withSaveOptions(std::vector<Option> options) {
    options.push_back({"--output,-o", std::string(outputHelp), Option::Takes::One, "OUT"});
    options.push_back(storageOption());
    options.push_back({"--dry-run", "Say what would change, and write nothing", Option::Takes::Nothing});
    options.push_back({"--no-verify", "Do not run the source and the result before writing", Option::Takes::Nothing});
    options.append_range(inputOptions(std::to_string(usualVerificationLimit.count())));
    options.push_back(jsonOption());
    return options;
}

} // namespace

Command editCommand() {
    // If the parser required it, it would take the edit for the file in `edit prune --help`.
    Option file = fileOption();
    file.required = false;
    Command command{
        "edit", "Apply an edit or a recipe of edits, and save the result",
        withSaveOptions({file,
                         {"--recipe", "A JSON list of steps, applied all or not at all", Option::Takes::One, "R.json"},
                         {"--reference", "Print the reference of all edits, as Markdown", Option::Takes::Nothing}}),
        "An edit is refused if it would add a problem, if its result fails where the source ran, or if it breaks its "
        "promise of the same results. "
        "Flags for the inputs to verify with go before the edit's name. 'netwright edit EDIT --help' lists its "
        "parameters.\n\n"
        "EXAMPLES:\n"
        "  netwright edit model.onnx prune --outputs logits -o small.onnx\n"
        "  netwright edit model.onnx insert --after x --op Elu --attributes alpha=0.5 -o out.onnx",
        runEdit};
    for (const Edit& edit : catalogue()) {
        Command& nested = command.nested.emplace_back(edit.id, edit.summary);
        for (const Parameter& parameter : edit.parameters)
            nested.options.push_back(optionFor(parameter));
    }
    return command;
}

Command joinCommand() {
    const Edit& join = editNamed("join");
    return {"join", "Chain models, feeding the outputs of each to the next",
            withSaveOptions({{"FILE", "The models, in order", Option::Takes::Several, "", true},
                             optionFor(join.parameter("map")),
                             optionFor(join.parameter("keep_names")),
                             optionFor(join.parameter("keep_outputs"))}),
            "The models are called g1, g2 and so on, and every name gets that prefix.\n"
            "Different opsets are converted to the highest.",
            runJoin};
}

} // namespace netwright

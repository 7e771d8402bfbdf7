#include "app/command.h"
#include "app/output.h"
#include "core/analysis/diff/changes.h"
#include "core/analysis/query/cost.h"
#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "core/edits/reference.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/recipes/recipe.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

constexpr std::string_view outputHelp =
    "The file to write: binary, or text if it ends in .textproto, .json, .onnxtxt or .pbtxt. Weights may go beside it";

Option optionFor(const Parameter& parameter) {
    std::string dashed = parameter.name;
    std::ranges::replace(dashed, '_', '-');
    Option option{"--" + dashed + (dashed == parameter.name ? "" : ",--" + parameter.name), parameter.help,
                  Option::Takes::One, placeholderFor(parameter), parameter.required};
    switch (parameter.type) {
    case ParameterType::Flag: option.takes = Option::Takes::Nothing; break;
    case ParameterType::Files: option.takes = Option::Takes::Several; break;
    case ParameterType::Nodes:
    case ParameterType::Outputs:
    case ParameterType::Values:
    case ParameterType::Names:
    case ParameterType::Integers:
    case ParameterType::FilesByName:
    case ParameterType::Attributes:
    case ParameterType::Pairs: option.takes = Option::Takes::Repeated; break;
    default: break;
    }
    return option;
}

Step stepFrom(const Edit& edit, const std::map<std::string, std::vector<std::string>>& values) {
    Step step{edit.id};
    for (const Parameter& parameter : edit.parameters)
        if (const auto given = values.find(split(optionFor(parameter).names, ',').front()); given != values.end())
            step.arguments.emplace(parameter.name, parseArgument(parameter, given->second));
    return step;
}

ExitStatus editAndSave(const Path& source, std::span<const Step> steps, const Invocation& given) {
    const bool dryRun = given.has("--dry-run");
    if (!dryRun && !given.has("--output"))
        refuse("Give the file to write with -o, or --dry-run to write nothing.");
    Model model = openModel(source);
    Changes changes;
    std::vector<std::string> notes;
    if (!steps.empty()) {
        const VersionPtr before = makeVersion(std::move(model));
        const VersionPtr after =
            applyRecipe(before, steps, {}, [&](const Step&, const VersionPtr&, std::span<const std::string> said) {
                notes.append_range(said);
            });
        changes = findChanges(*before, *after);
        notes.append_range(changes.sentences);
        notes.append_range(describeSavings(before, after));
        model = after->model;
    }
    if (!dryRun)
        writeOutputs(given, [&] { return std::vector{planSave(model, given.one("--output"))}; });

    if (given.has("--json")) {
        printJson({{"output", dryRun ? Json() : Json(given.one("--output"))},
                   {"nodes", model.graph(model.root).nodes.size()},
                   {"nodes_removed", changes.removed.size()},
                   {"nodes_added", changes.added.size()},
                   {"bytes_removed", changes.bytesRemoved}});
        return Done;
    }
    for (const std::string& sentence : notes)
        printLine(sentence);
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
    options.push_back({"--dry-run", "Say what would change, and write nothing", Option::Takes::Nothing});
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
        "An edit that would add a problem is refused. 'netwright edit EDIT --help' lists its parameters.\n\n"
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
                             optionFor(join.parameter("keep_names"))}),
            "The models are called g1, g2 and so on, and every name gets that prefix.\n"
            "Different opsets are converted to the highest.",
            runJoin};
}

} // namespace netwright

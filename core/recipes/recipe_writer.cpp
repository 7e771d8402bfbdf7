#include "core/recipes/recipe_writer.h"

#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "core/formats/saving.h"
#include "core/graph/tensor_data.h"
#include "core/recipes/recipe.h"

#include <cmath>
#include <ranges>
#include <set>

namespace netwright {
namespace {

/// JSON has no numbers for these.
Json toJson(double number) {
    return std::isfinite(number) ? Json(number) : Json(std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
}

Json toJson(std::span<const double> numbers) {
    Json list = Json::array();
    for (const double number : numbers)
        list.push_back(toJson(number));
    return list;
}

Json toJson(const TensorPtr& tensor) {
    const TensorPtr plain = plainForm(tensor);
    return {{"type", nameOf(plain->element)},
            {"shape", plain->sizes},
            {"data", plain->element == ElementType::Int64 ? Json(unpackIntegers(plain->packed()))
                                                          : toJson(readNumbers(*plain, 0, plain->elementCount()))}};
}

Json literalToJson(const AttributeValue& value) {
    return std::visit(
        []<class Held>(const Held& held) -> Json {
            if constexpr (std::is_same_v<Held, double> || std::is_same_v<Held, std::vector<double>> ||
                          std::is_same_v<Held, TensorPtr>)
                return toJson(held);
            else if constexpr (std::is_constructible_v<Json, Held>)
                return held;
            else
                return nullptr;
        },
        value);
}

Json literalsToJson(const Literals& literals) {
    Json object = Json::object();
    for (const auto& [name, value] : literals)
        object[name] = literalToJson(value);
    return object;
}

Json argumentToJson(const Argument& argument) {
    if (const auto* literals = std::get_if<Literals>(&argument))
        return literalsToJson(*literals);
    if (const auto* literal = std::get_if<Literal>(&argument))
        return literalToJson(literal->value);
    if (const auto* specs = std::get_if<std::vector<NodeSpec>>(&argument)) {
        Json list = Json::array();
        for (const NodeSpec& spec : *specs) {
            list.push_back({{"op", spec.op},
                            {"inputs", spec.inputs},
                            {"outputs", spec.outputs},
                            {"attributes", literalsToJson(spec.attributes)}});
            if (!spec.name.empty())
                list.back()["name"] = spec.name;
        }
        return list;
    }
    return std::visit(
        []<class Held>(const Held& held) -> Json {
            if constexpr (std::is_constructible_v<Json, Held>)
                return held;
            else
                return nullptr;
        },
        argument);
}

} // namespace

std::vector<Step> stepsOf(const History::Entry& entry) {
    std::vector<Step> steps;
    if (!entry.step.edit.empty())
        steps.push_back(entry.step);
    steps.append_range(entry.further);
    return steps;
}

std::vector<Step> stepsOf(const History& history) {
    std::vector<Step> steps;
    for (const History::Entry& entry : history.entries().first(history.position() + 1))
        steps.append_range(stepsOf(entry));
    return steps;
}

std::vector<FilePlan> planPasted(const Path& path, std::span<const Step> steps, PastedFiles& pasted,
                                 const std::stop_token& stop) {
    std::vector<FilePlan> plans;
    for (const Step& step : steps)
        for (const Argument& argument : step.arguments | std::views::values)
            if (const auto* model = std::get_if<ModelPtr>(&argument); model && !pasted.contains(*model)) {
                plans.push_back(
                    planSaveUnderFreeName(**model, path.parent_path(), path.stem().string() + "-pasted", plans, stop));
                pasted.emplace(*model, plans.back().named.path);
            }
    return plans;
}

Json stepJson(Step step, const PastedFiles& pasted, const PathSpelling& spell) {
    for (Argument& argument : step.arguments | std::views::values)
        if (const auto* model = std::get_if<ModelPtr>(&argument))
            argument = pasted.at(*model).string();
    for (std::string* path : pathsIn(step))
        *path = spell(entryOf(*path));
    Json json{{"edit", step.edit}};
    for (const Parameter& parameter : editNamed(step.edit).parameters)
        if (const auto given = step.arguments.find(parameter.name); given != step.arguments.end())
            json[parameter.name] = argumentToJson(given->second);
    return json;
}

Json recipeJson(std::span<const Step> steps, const PastedFiles& pasted, const PathSpelling& spell) {
    Json list = Json::array();
    for (const Step& step : steps) {
        Json json = stepJson(step, pasted, spell);
        if (list.empty())
            json[recipeVersionMember] = recipeVersion;
        try {
            std::ignore = json.dump();
        } catch (const Json::type_error&) {
            refuse("Step {} ({}) has a name that is not UTF-8, which JSON cannot hold.", list.size() + 1, step.edit);
        }
        list.push_back(std::move(json));
    }
    return list;
}

std::vector<FilePlan> planRecipe(const Path& path, std::span<const Step> steps, const std::stop_token& stop) {
    PastedFiles pasted;
    std::vector<FilePlan> plans = planPasted(path, steps, pasted, stop);
    const auto relative = [folder = entryOf(path).parent_path()](const Path& entry) {
        return entry.lexically_proximate(folder).generic_string();
    };
    std::vector<std::string> lines;
    for (const Json& step : recipeJson(steps, pasted, relative))
        lines.push_back("\n  " + step.dump());
    plans.push_back(planFile(path, contentFrom("[" + joined(lines, ",") + "\n]\n")));
    return plans;
}

std::vector<FilePlan> planRecipeWithCopies(const Path& path, std::vector<Step> steps, const Path& temporary,
                                           const std::stop_token& stop) {
    const Path home = entryOf(path).parent_path() / (path.stem().string() + "-files");
    const auto placeOf = [&](const Path& file) { return home / file.lexically_relative(temporary); };
    std::set<Path> folders;
    for (Step& step : steps)
        for (std::string* named : pathsIn(step)) {
            const Path file = *named;
            if (std::ranges::mismatch(temporary, file).in1 != temporary.end())
                continue;
            folders.insert(std::filesystem::is_directory(file) ? file : file.parent_path());
            *named = placeOf(file).string();
        }
    std::vector<FilePlan> plans = planRecipe(path, steps, stop);
    for (const Path& folder : folders)
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
            if (entry.is_regular_file()) {
                plans.back().companions.push_back(
                    {placeOf(entry), contentOfFile(std::make_shared<const SourceFile>(entry.path()))});
                plans.back().sources.push_back(FileStamp::of(entry));
            }
    return plans;
}

} // namespace netwright

#include "core/edits/recipe_writer.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "core/edits/recipe.h"
#include "core/formats/json_file.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

#include <cmath>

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

Path freeNameFor(const Model& model, const Path& folder, const std::string& stem) {
    const std::string_view kinds = model.dialect->fileKinds();
    const std::string_view extension = kinds.substr(0, kinds.find(')')).substr(kinds.find('*') + 1);
    Path path = folder / text("{}{}", stem, extension);
    for (int number = 2; std::filesystem::exists(path); ++number)
        path.replace_filename(text("{}-{}{}", stem, number, extension));
    return path;
}

std::string recipeText(const Path& path, std::span<const Step> steps, PastedFiles& written,
                       const std::stop_token& stop) {
    const Path folder = std::filesystem::absolute(path).parent_path();
    std::vector<std::string> lines;
    for (const Step& step : steps) {
        Json json{{"edit", step.edit}};
        for (const Parameter& parameter : editNamed(step.edit).parameters) {
            const auto given = step.arguments.find(parameter.name);
            if (given == step.arguments.end())
                continue;
            Json& value = json[parameter.name] = argumentToJson(given->second);
            if (const auto* pasted = std::get_if<ModelPtr>(&given->second)) {
                if (!written.contains(*pasted)) {
                    const Path part = freeNameFor(**pasted, folder, path.stem().string() + "-pasted");
                    (*pasted)->dialect->save(**pasted, part, stop);
                    written.emplace(*pasted, part);
                }
                value = written.at(*pasted).string();
            }
            const bool isFile =
                parameter.type == ParameterType::File || (parameter.type == ParameterType::Array && value.is_string());
            if (isFile || parameter.type == ParameterType::Files || parameter.type == ParameterType::FilesByName)
                for (Json& file : value)
                    file = std::filesystem::proximate(std::filesystem::absolute(file.get<std::string>()), folder)
                               .generic_string();
        }
        if (lines.empty())
            json[recipeVersionMember] = recipeVersion;
        try {
            lines.push_back("\n  " + json.dump());
        } catch (const Json::type_error&) {
            refuse("Step {} ({}) has a name that is not UTF-8, which JSON cannot hold.", lines.size() + 1, step.edit);
        }
    }
    return "[" + joined(lines, ",") + "\n]\n";
}

void writeRecipe(const Path& path, std::span<const Step> steps, const std::stop_token& stop) {
    PastedFiles written;
    writeAtomically(path, recipeText(path, steps, written, stop));
}

} // namespace netwright

#include "core/edits/recipe_writer.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/edits/catalogue.h"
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

std::vector<Step> stepsOf(const History& history) {
    std::vector<Step> steps;
    for (const History::Entry& entry : history.entries().subspan(1, history.position())) {
        steps.push_back(entry.step);
        steps.append_range(entry.further);
    }
    return steps;
}

void writeRecipe(const Path& path, std::span<const Step> steps, const std::stop_token& stop) {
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
                const std::string_view kinds = (*pasted)->dialect->fileKinds();
                const std::string_view extension = kinds.substr(0, kinds.find(')')).substr(kinds.find('*') + 1);
                Path part = folder / text("{}-pasted{}", path.stem().string(), extension);
                for (int number = 2; std::filesystem::exists(part); ++number)
                    part.replace_filename(text("{}-pasted-{}{}", path.stem().string(), number, extension));
                (*pasted)->dialect->save(**pasted, part, stop);
                value = part.string();
            }
            const bool isFile =
                parameter.type == ParameterType::File || (parameter.type == ParameterType::Array && value.is_string());
            if (isFile || parameter.type == ParameterType::Files || parameter.type == ParameterType::FilesByName)
                for (Json& file : value)
                    file = std::filesystem::proximate(std::filesystem::absolute(file.get<std::string>()), folder)
                               .generic_string();
        }
        try {
            lines.push_back("\n  " + json.dump());
        } catch (const Json::type_error&) {
            refuse("Step {} ({}) has a name that is not UTF-8, which JSON cannot hold.", lines.size() + 1, step.edit);
        }
    }
    writeAtomically(path, "[" + joined(lines, ",") + "\n]\n");
}

} // namespace netwright

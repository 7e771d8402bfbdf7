#include "core/recipes/recipe.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/edits/catalogue.h"
#include "core/edits/parameters/json_arguments.h"
#include "core/edits/parameters/kinds.h"
#include "core/formats/open.h"

namespace netwright {

Step asStep(const Json& json, const Path& folder) {
    if (json.contains(recipeVersionMember))
        if (const auto version = asInteger(json.at(recipeVersionMember), recipeVersionMember);
            version < 1 || version > recipeVersion)
            refuse("It is of recipe version {}, and this Netwright reads version {}.", version, recipeVersion);
    if (!json.is_object() || !json.contains("edit"))
        refuse(R"(A step is an object such as {{"edit": "prune"}}.)");
    const Edit& edit = editNamed(asText(json.at("edit"), "edit"));
    Step step{edit.id};
    for (const auto& [name, value] : json.items())
        if (name != "edit" && name != recipeVersionMember)
            if (const Parameter& parameter = edit.parameter(name); !value.is_null())
                step.arguments.emplace(name, asArgument(parameter, value, folder));
    return step;
}

std::vector<Step> parseRecipe(std::string_view json, const Path& folder) {
    if (trimmed(withoutByteOrderMark(json)).empty())
        refuse("It is empty. A recipe with no steps is written [].");
    if (const auto identity = mistakenIdentity(json.substr(0, 256)))
        refuse("It is {}.", *identity);
    const Json list = parseJson(json);
    if (!list.is_array())
        refuse(R"(A recipe is a list of steps, such as [{{"edit": "prune"}}].)");
    std::vector<Step> steps;
    for (const Json& item : list) {
        try {
            steps.push_back(asStep(item, folder));
        } catch (const Refusal& refusal) {
            refuse("Step {}: {}", steps.size() + 1, refusal.what());
        }
    }
    return steps;
}

std::vector<Step> readRecipe(const Path& path) {
    const SourceFile file(path);
    try {
        if (file.size() > limits::recipeBytes)
            refuse("It is over the limit of {}.", humanBytes(limits::recipeBytes));
        return parseRecipe(file.read(0, file.size()), path.parent_path());
    } catch (const Refusal& refusal) {
        refuse("The recipe '{}' cannot be used. {}", path.string(), refusal.what());
    }
}

} // namespace netwright

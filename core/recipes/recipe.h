#pragma once

#include "core/edits/edit.h"
#include "core/formats/json_file.h"

namespace netwright {

/// A recipe is a plain list, so its first step carries the version of the format. One with none is of version 1.
constexpr int recipeVersion = 1;
constexpr const char* recipeVersionMember = "recipe_version";

/// One step, whose paths are relative to `folder`.
Step asStep(const Json& json, const Path& folder);

/// Reads a JSON list of steps. Paths in it are relative to its folder.
std::vector<Step> readRecipe(const Path& path);
std::vector<Step> parseRecipe(std::string_view json, const Path& folder = {});

} // namespace netwright

#pragma once

#include "core/files/file_plan.h"
#include "core/formats/json_file.h"
#include "core/recipes/history.h"

namespace netwright {

/// What one entry did.
std::vector<Step> stepsOf(const History::Entry& entry);
/// The steps that lead to the current version.
std::vector<Step> stepsOf(const History& history);

/// What readRecipe reads, with paths relative to its folder. Pasted nodes become models beside it, and it comes last.
std::vector<FilePlan> planRecipe(const Path& path, std::span<const Step> steps, const std::stop_token& stop = {});

/// The files of pasted nodes.
using PastedFiles = std::map<ModelPtr, Path>;
/// Plans a file for each model in the steps that `pasted` lacks, named after the file at `path`, and lists it there.
std::vector<FilePlan> planPasted(const Path& path, std::span<const Step> steps, PastedFiles& pasted,
                                 const std::stop_token& stop);

/// A recipe as a list. `spell` gives the text for each file that it names.
Json recipeJson(std::span<const Step> steps, const PastedFiles& pasted,
                const std::function<std::string(const Path& entry)>& spell);

} // namespace netwright

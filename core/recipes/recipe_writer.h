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

/// The same for steps that name files under `temporary`, which would not last. The recipe gets a copy of each, with all
/// that lies beside it, in a folder of its own.
std::vector<FilePlan> planRecipeWithCopies(const Path& path, std::vector<Step> steps, const Path& temporary,
                                           const std::stop_token& stop);

/// The files of pasted nodes.
using PastedFiles = std::map<ModelPtr, Path>;
/// Plans a file for each model in the steps that `pasted` lacks, named after the file at `path`, and lists it there.
std::vector<FilePlan> planPasted(const Path& path, std::span<const Step> steps, PastedFiles& pasted,
                                 const std::stop_token& stop);

/// Gives the text for each file that a step names.
using PathSpelling = std::function<std::string(const Path& entry)>;
Json stepJson(Step step, const PastedFiles& pasted, const PathSpelling& spell);
/// A recipe as a list.
Json recipeJson(std::span<const Step> steps, const PastedFiles& pasted, const PathSpelling& spell);

} // namespace netwright

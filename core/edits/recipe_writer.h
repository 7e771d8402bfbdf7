#pragma once

#include "core/edits/history.h"

namespace netwright {

/// What one entry did.
std::vector<Step> stepsOf(const History::Entry& entry);
/// The steps that lead to the current version.
std::vector<Step> stepsOf(const History& history);

/// Writes what readRecipe reads, with paths relative to its folder. Pasted nodes become models beside it.
void writeRecipe(const Path& path, std::span<const Step> steps, const std::stop_token& stop = {});

/// Pasted nodes that are in files already.
using PastedFiles = std::map<ModelPtr, Path>;
/// The text of a recipe that is to lie at `path`.
std::string recipeText(const Path& path, std::span<const Step> steps, PastedFiles& written,
                       const std::stop_token& stop = {});

/// A name in a folder that no file has, with the usual extension of the model's format.
Path freeNameFor(const Model& model, const Path& folder, const std::string& stem);

} // namespace netwright

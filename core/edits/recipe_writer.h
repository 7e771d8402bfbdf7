#pragma once

#include "core/edits/history.h"

namespace netwright {

/// The steps that lead to the current version.
std::vector<Step> stepsOf(const History& history);

/// Writes what readRecipe reads, with paths relative to its folder. Pasted nodes become models beside it.
void writeRecipe(const Path& path, std::span<const Step> steps, const std::stop_token& stop = {});

} // namespace netwright

#pragma once

#include "core/transform/join_plan.h"

namespace netwright {

/// What each size name of one model becomes.
using SizeRenaming = std::map<std::string, Dim>;

/// Two models may both say "batch" and mean different things. So a name that a link ties to an earlier size becomes
/// that size, and any other that an earlier part has used gets its own part's prefix.
std::vector<SizeRenaming> separateSizeNames(std::span<const VersionPtr> parts, const JoinPlan& plan);

/// The names in the dimensions of the model's inputs and then of its outputs, each once.
std::vector<std::string> sizeNamesOf(const Model& model, bool withOutputs = true);

/// Applies to all stated types, and to the names inside a size such as "past + 1".
void renameSizes(Model& model, const SizeRenaming& renaming);

} // namespace netwright

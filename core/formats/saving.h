#pragma once

#include "core/formats/format.h"

namespace netwright {

/// The files that hold a model in its format, in the form that the target's extension names.
FilePlan planSave(const Model& model, const Path& target, const std::stop_token& stop = {},
                  WeightStorage storage = WeightStorage::AsBefore);

/// The same for a file that the user did not name: STEM, STEM-2 or a later name in a folder, whichever harms nothing.
/// It is none of those in `planned` either.
FilePlan planSaveUnderFreeName(const Model& model, const Path& folder, const std::string& stem,
                               std::span<const FilePlan> planned = {}, const std::stop_token& stop = {});

/// For a format that saves a model without weights, and would take the file at `path` for them on reading.
void refuseStrayWeights(const SaveRequest& request, const Path& path);

/// A model's file, and those of its companions that are there, as they are now.
FileStamps stampModelAt(const Path& path);

} // namespace netwright

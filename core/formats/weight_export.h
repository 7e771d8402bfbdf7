#pragma once

#include "core/files/file_plan.h"
#include "core/graph/model.h"

namespace netwright {

bool isNameOfWeightsFile(const Path& path);

/// All weights, and the tables of floats in constant nodes, by address, as an .npz or a .safetensors file. A type that
/// the file lacks is widened to one that holds it exactly.
FilePlan planWeightExport(const Model& model, const Path& target);

} // namespace netwright

#pragma once

#include "core/graph/model.h"

/// A model's training_info stays in its record. Its graphs know the main graph's values by name.
namespace netwright::onnx_format {

std::vector<ValueId> valuesUsedInTraining(const Model& model);
bool dropTrainingInfo(Model& model);
/// Gives it the new names of the values that an edit has renamed.
void renameInTrainingInfo(const Model& before, Model& after);
/// Refuses an edit that takes away a value which it needs, or brings a name which it has.
void checkTrainingInfo(const Model& before, const Model& after);

} // namespace netwright::onnx_format

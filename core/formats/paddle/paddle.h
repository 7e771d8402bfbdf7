#pragma once

#include "core/formats/format.h"
#include "core/graph/dialect.h"

/// The Paddle adapter, for ProgramDesc and for PIR, the JSON of Paddle 3. This is its only header that other folders
/// include.
namespace netwright::paddle_format {

const Dialect& dialect();
const Dialect& pirDialect();
Format format();
Format pirFormat();

/// From the first few kilobytes of a file.
bool isWeightsFile(std::string_view start);

/// The model with the tensors of a combined weights file in place of its own, whatever their shapes.
Model withWeightsFrom(Model model, const SourceFilePtr& file);

} // namespace netwright::paddle_format

#pragma once

#include "core/graph/dialect.h"

/// The Paddle adapter, for ProgramDesc and for PIR, the JSON of Paddle 3. This is its only header that other folders
/// include.
namespace netwright::paddle_format {

const Dialect& dialect();
const Dialect& pirDialect();

/// These look at the first few kilobytes of a file.
bool recognises(std::string_view start);
bool recognisesPir(std::string_view start);
bool isWeightsFile(std::string_view start);

/// These take the weights from beside the program, if they are there.
Model read(const SourceFile& file, const std::stop_token& stop);
Model readPir(const SourceFile& file, const std::stop_token& stop);

/// The model with the tensors of a combined weights file in place of its own, whatever their shapes.
Model withWeightsFrom(Model model, const SourceFilePtr& file);

} // namespace netwright::paddle_format

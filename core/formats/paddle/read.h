#pragma once

#include "core/graph/model.h"

#include <stop_token>

namespace netwright::paddle_format {

/// These look at the first few kilobytes of a file.
bool recognises(std::string_view start);
bool recognisesPir(std::string_view start);

/// These take the weights from beside the program, if they are there.
Model read(const SourceFile& file, const std::stop_token& stop);
Model readPir(const SourceFile& file, const std::stop_token& stop);

} // namespace netwright::paddle_format

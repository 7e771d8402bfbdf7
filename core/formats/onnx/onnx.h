#pragma once

#include "core/graph/dialect.h"

/// The ONNX adapter. This is its only header that other folders include.
namespace netwright::onnx_format {

const Dialect& dialect();

/// Reads the binary form or one of the three text forms. `start` is the first few kilobytes of the file.
Model read(const SourceFilePtr& file, std::string_view start, const std::stop_token& stop);

/// Reads ONNX's text syntax.
Model parse(const std::string& syntax);

} // namespace netwright::onnx_format

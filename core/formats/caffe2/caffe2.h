#pragma once

#include "core/graph/dialect.h"

/// The Caffe2 adapter. This is its only header that other folders include.
namespace netwright::caffe2_format {

const Dialect& dialect();

/// Whether the first few kilobytes of a file are those of a NetDef, binary or text.
bool recognises(std::string_view start);

/// Takes the weights from the init net beside it, if there is one.
Model read(const SourceFile& file, const std::stop_token& stop);

} // namespace netwright::caffe2_format

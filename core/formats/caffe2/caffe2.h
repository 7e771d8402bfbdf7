#pragma once

#include "core/formats/format.h"
#include "core/graph/dialect.h"

/// The Caffe2 adapter. This is its only header that other folders include.
namespace netwright::caffe2_format {

const Dialect& dialect();
Format format();

} // namespace netwright::caffe2_format

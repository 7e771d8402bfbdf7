#pragma once

#include "core/formats/format.h"

/// The FlatBuffer into which ONNX Runtime saves an optimised model. Its nodes are ONNX's and the runtime's own.
namespace netwright::ort_format {

const Dialect& dialect();
Format format();

} // namespace netwright::ort_format

#pragma once

#include "core/runtime/datum.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

/// Data on its way into ONNX Runtime and out of it.
namespace netwright {

Ort::Value toRuntime(const Datum& datum);
Datum fromRuntime(const Ort::Value& value);

/// A tensor without its data, and that data.
Tensor outlineOf(Ort::ConstValue value);
std::string_view bytesOf(Ort::ConstValue value);

} // namespace netwright

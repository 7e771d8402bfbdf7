#pragma once

#include <onnx/onnx_pb.h>

namespace netwright::onnx_format {

/// Rewrites what ONNX Runtime would refuse or misread into what means the same. Random nodes without a seed get one
/// that follows from `seed` and the name of their output.
void adaptToRuntime(onnx::ModelProto& model, std::uint64_t seed);

} // namespace netwright::onnx_format

#pragma once

#include "core/graph/model.h"

#include <onnx/onnx_pb.h>

namespace netwright::onnx_format {

/// Puts a tensor's data, or a reference to it, into its message.
using PlaceData = std::function<void(const Tensor&, onnx::TensorProto&)>;

/// The model's message. For a model that was not edited, it equals the one that was read.
void encode(const Model& model, const PlaceData& placeData, onnx::ModelProto& proto);

} // namespace netwright::onnx_format

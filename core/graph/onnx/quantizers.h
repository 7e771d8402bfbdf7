#pragma once

#include "core/graph/dialect.h"

namespace netwright::onnx_format {

/// Of a QuantizeLinear or a DequantizeLinear whose scale and zero point are stored. Nothing for any other node.
std::optional<Quantization> quantizationAt(const Model& model, const Node& node);

/// From the node that makes a value, or else from one that takes it as its data.
std::optional<Quantization> quantizationAround(const Model& model, ValueId id);

} // namespace netwright::onnx_format

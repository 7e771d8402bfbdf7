#pragma once

#include "core/graph/quantization.h"

#include <stop_token>

namespace netwright {

struct QuantizedWeight {
    TensorPtr codes;
    Quantization quantization;
};

/// Symmetric codes of int8 or int4, with float32 scales: one for each position along the axis, or for each block along
/// it. Nothing for a weight that is not finite.
std::optional<QuantizedWeight> quantizeWeight(const TensorPtr& weight, ElementType codes, std::int64_t axis,
                                              std::int64_t blockSize, const std::stop_token& stop);

/// int32 codes in the steps of a layer's sums. Nothing if they do not fit.
std::optional<QuantizedWeight> quantizeBias(const TensorPtr& bias, double inputScale, const Tensor& weightScales);

} // namespace netwright

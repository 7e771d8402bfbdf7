#pragma once

#include "core/graph/model.h"

#include <stop_token>

namespace netwright::onnx_format {

/// Protobuf's readers take no larger message.
constexpr std::int64_t largestMessage = INT32_MAX;

/// Writes binary or text by the target's extension. Weights that were external stay so, and all large ones become so
/// if the model would otherwise be over `largestFile`.
void save(const Model& model, const Path& target, const std::stop_token& stop,
          std::int64_t largestFile = largestMessage);

} // namespace netwright::onnx_format

#pragma once

#include "core/formats/format.h"

namespace netwright::onnx_format {

/// Protobuf's readers take no larger message.
constexpr std::int64_t largestMessage = INT32_MAX;

/// Binary or text, by the target's extension. Weights that were external stay so, and all large ones become so if the
/// model would otherwise be over `largestFile`.
FilePlan planFiles(const SaveRequest& request, std::int64_t largestFile = largestMessage);

} // namespace netwright::onnx_format

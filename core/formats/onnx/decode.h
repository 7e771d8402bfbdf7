#pragma once

#include "core/formats/onnx/wire.h"
#include "core/graph/model.h"

#include <onnx/onnx_pb.h>

namespace netwright::onnx_format {

/// Builds the graph from a model message, which it takes apart: what is left of each message is its record.
Model decode(onnx::ModelProto& proto, const Payloads& payloads = {}, const Path& path = {},
             const std::stop_token& stop = {});

} // namespace netwright::onnx_format

#pragma once

#include "core/edits/onnx/decompose/rewriter.h"

namespace netwright::decomposition {

/// The node with its own operator in an older opset, or nothing if it can stay as it is. Throws Unfit if it uses what
/// that opset lacks.
std::optional<Model> downgraded(const TranslationRequest& request, std::int64_t from, std::int64_t to);

} // namespace netwright::decomposition

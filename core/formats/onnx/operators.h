#pragma once

#include "core/graph/abilities.h"

namespace onnx {
class OpSchema;
}

/// What ONNX says about its operators.
namespace netwright::onnx_format {

/// Null if the opsets do not import the operator's domain or it is not defined there.
const onnx::OpSchema* findOpSchema(const Operator& op, const Opsets& opsets);

/// Whether any opset of ONNX has it.
bool isStandard(const Operator& op);
const Schema* findSchema(const Operator& op, const Opsets& opsets);
std::vector<const Schema*> allSchemas(const Opsets& opsets);
std::optional<std::int64_t> newestOpset(const std::string& domain);

/// The function body by which onnx defines a node's operator, as a replacement in whichever opset it is written in.
std::optional<Model> functionBodyOf(const TranslationRequest& request, std::int64_t opset);

/// The lowest IR version that can hold the model, and what in it needs that.
std::pair<std::int64_t, std::string> lowestIrVersionOf(const Model& model);
std::int64_t newestIrVersion();

InferenceResult inferNode(const InferenceRequest& request);
std::vector<std::optional<Model>> translateNodes(std::span<const TranslationRequest> requests, std::int64_t from,
                                                 std::int64_t to);

} // namespace netwright::onnx_format

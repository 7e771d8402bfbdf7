#pragma once

#include "core/graph/abilities.h"

namespace onnx {
class OpSchema;
}

/// What ONNX says about its operators.
namespace netwright::onnx_format {

/// Null if the opsets do not import the operator's domain or it is not defined there.
const onnx::OpSchema* findOpSchema(const Operator& op, const Opsets& opsets);

const Schema* findSchema(const Operator& op, const Opsets& opsets);
std::vector<const Schema*> allSchemas(const Opsets& opsets);
std::optional<std::int64_t> newestOpset(const std::string& domain);

OperatorKind kindOfOperator(const Operator& op);

InferenceResult inferNode(const InferenceRequest& request);
ChannelRule channelRuleOf(const InferenceRequest& request, std::span<const Type> results);
std::vector<Adjustment> adjustToChannels(const InferenceRequest& request, std::span<const Type> results,
                                         const CountKept& kept);
std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type& result);

std::vector<std::optional<Model>> translateNodes(std::span<const TranslationRequest> requests, std::int64_t from,
                                                 std::int64_t to);

} // namespace netwright::onnx_format

#pragma once

#include "core/formats/operator_table.h"
#include "core/graph/onnx/operands.h"

/// The operators that ONNX Runtime defines itself, most of them in the domain com.microsoft.
namespace netwright::onnx_format {

const OperatorTable& contribOperators();
/// Null for one that the runtime does not have in these opsets.
const Schema* findContribSchema(const Operator& op, const Opsets& opsets);
/// Why the runtime would not load the node, or nothing.
std::string findContribViolation(const InferenceRequest& request, const Schema& schema);
/// May be shorter than the node's outputs.
std::vector<Fact> inferContrib(const Operands& node);

} // namespace netwright::onnx_format

#pragma once

#include "core/formats/json_file.h"
#include "core/formats/lowering.h"
#include "core/formats/operator_table.h"

/// What MegEngine's operators take, and what they mean.
///
/// A node's record is its decoded operator, with the type that it was read as under "read_as" and the container under
/// "container". Its attributes are the fields of its parameters that are present, with enumerations by name.
namespace netwright::megengine_format {

const OperatorTable& operatorTable();

std::vector<Attribute> attributesIn(const Json& parameters);
/// Null for an operator that has none. `recorded` is what was read for the same type, or null.
Json parametersFor(const Node& node, const Json& recorded);
/// A node with every parameter that it leaves out set to its default, and enumerations in capitals.
Node withDefaults(Node node);

/// How many outputs version 1 of the container takes an operator to have, when it stores no names for them.
std::size_t impliedOutputsOf(const Node& node, std::size_t tensors, bool isRelease17OrLater);
/// BatchNorm's result is its last output in the file, and its first in the graph.
bool hasResultLast(const Operator& op);

/// Without the model, which tells what is quantised, only the types and shapes are right.
Lowering::Values lower(const Model* model, Lowering& onnx, const Node& node, const Lowering::Values& inputs);
/// Convolutions, pools and their kin. Nothing for another operator.
std::optional<ValueId> lowerWindow(Lowering& onnx, const Node& node, const Lowering::Values& inputs);
ValueId lowerElemwise(Lowering& onnx, const std::string& mode, const Lowering::Values& inputs);

} // namespace netwright::megengine_format

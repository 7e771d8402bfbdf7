#pragma once

#include "core/formats/lowering.h"
#include "core/formats/node_settings.h"
#include "core/formats/operator_table.h"
#include "core/formats/tflite/layouts.h"

namespace netwright::tflite_format {

using Values = Lowering::Values;

/// That of an operator that the file names itself.
constexpr std::string_view customDomain = "custom";

const OperatorTable& operatorTable();

/// The options that a new node of this type has, or null.
const flat::Layout* optionsOfType(const std::string& type);
/// Whether an option is the number of a subgraph.
bool namesSubgraph(const flat::Field& field);

/// Operators on variables and tables have no edges between them, but must keep their order. So each is given a last
/// output, which the next takes as its last input. Those are never saved.
bool isStateToken(const Model& model, ValueId value);
Record stateTokenRecord();

/// Whether it is one of the narrow integers that quantised values have.
bool holdsCodes(ElementType element);
std::optional<Quantization> quantizationIn(const Model& model, ValueId id);

/// With no model, as in inference, codes are taken for the numbers that they stand for.
Values lower(const Model* model, Lowering& onnx, const Node& node, const Values& inputs);

/// The parts of that, on real numbers. Each gives nothing for an operator that is another's.
Values lowerArithmetic(Lowering& onnx, const Node& node, const Values& inputs);
Values lowerLayer(Lowering& onnx, const Node& node, const Values& inputs);
Values lowerMovement(Lowering& onnx, const Node& node, const Values& inputs);
ValueId activatedBy(Lowering& onnx, const std::string& function, ValueId value);
/// By an option, or else this.
ElementType elementFrom(const Node& node, std::string_view option, ElementType otherwise);

} // namespace netwright::tflite_format

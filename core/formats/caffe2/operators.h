#pragma once

#include "core/formats/lowering.h"
#include "core/formats/node_settings.h"
#include "core/formats/operator_table.h"

/// What Caffe2's operators take, and what they mean.
namespace netwright::caffe2_format {

const OperatorTable& operatorTable();
OperatorKind kindOfOperator(const std::string& type);
bool isScratchOutput(const std::string& type, std::size_t slot);
/// Whether this input of a layer is learnt. Without an init net, nothing else tells weights from inputs.
bool isWeightSlot(const std::string& type, std::size_t slot);
/// Whether its nets use the names of the net around it. Do binds them by position instead.
bool sharesNames(const Node& node);

/// How many of its last inputs only make it wait. An edit that changes the number of inputs leaves none.
std::size_t controlInputsOf(const Node& node);

class Settings : public NodeSettings {
public:
    using NodeSettings::NodeSettings;
    bool isChannelsLast() const { return string("order") == "NHWC"; }
};

/// The rule for operators without nets.
Lowering::Values lowerPlain(Lowering& onnx, const Node& node, const Lowering::Values& wires);
/// Convolutions, pools and padding. Nothing for another operator.
std::optional<ValueId> lowerWindow(Lowering& onnx, const Node& node, const Lowering::Values& inputs);
/// The rule for all, If, While and Do included.
Lowering::Values lower(const Model& model, Lowering& onnx, const Node& node, const Lowering::Values& inputs);

} // namespace netwright::caffe2_format

#pragma once

#include "core/formats/idioms.h"
#include "core/formats/paddle/operators.h"
#include "core/graph/abilities.h"

#include <set>

/// Paddle's operators in ONNX.
namespace netwright::paddle_format {

/// One node on its way to ONNX. It notes the slots that a rule has looked at, since any other would be ignored.
class Operands : public Operation {
public:
    Operands(const Dialect& dialect, Lowering& lowering, const Node& node, const Lowering::Values& inputs, Type stated)
        : Operation(dialect, node), m_onnx(lowering), m_values(inputs), m_stated(std::move(stated)) {}

    Lowering& onnx() const { return m_onnx; }
    /// What the file says of the first input, for the sizes that it was saved with.
    const Type& stated() const { return m_stated; }
    /// A PIR list counts as its items.
    Lowering::Values all(const std::string& slot);
    /// Empty if there is none.
    ValueId find(const std::string& slot);
    ValueId in(const std::string& slot);
    /// A list of int64 from the first of these slots that is filled, or else from the attribute.
    ValueId list(std::initializer_list<const char*> slots, std::string_view attribute);
    /// The same for what must be constant.
    Integers constants(std::initializer_list<const char*> slots, std::string_view attribute);
    void refuseOtherSlots() const;

private:
    Lowering& m_onnx;
    const Lowering::Values& m_values;
    Type m_stated;
    std::set<std::string> m_seen;
};

/// These three give nothing for an operator that is not theirs. The first has convolutions, pools and resizing.
std::optional<ValueId> lowerWindow(Operands& node);
/// `keepsOneAxis` makes what would be a scalar a list of one.
std::optional<Lowering::Values> lowerMovement(Operands& node, std::size_t outputs, bool keepsOneAxis);
std::optional<ValueId> lowerArithmetic(Operands& node, bool keepsOneAxis);

/// The rule for all. The model is null where only shapes are asked for.
Lowering::Values lower(const Dialect& dialect, const Model* model, Lowering& onnx, const Node& node,
                       const Lowering::Values& inputs);

ChannelRule channelRuleOf(const Operation& operation, const InferenceRequest& request, std::span<const Type> results);
std::vector<Adjustment> adjustToChannels(const Operation& operation, const InferenceRequest& request,
                                         std::span<const Type> results, const CountKept& kept);

} // namespace netwright::paddle_format

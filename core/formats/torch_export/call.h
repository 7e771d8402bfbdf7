#pragma once

#include "core/base/error.h"
#include "core/formats/idioms.h"
#include "core/formats/node_settings.h"
#include "core/graph/dialect.h"

namespace netwright::torch_export_format {

/// One call of an ATen operator, whose arguments go by name whether they are inputs or attributes.
class Call {
public:
    Call(Lowering& lowering, const Node& node, const Lowering::Values& inputs);

    Lowering& onnx;
    NodeSettings settings;

    /// Without the underscore of an operator that works in place.
    const std::string& op() const { return m_op; }
    const Node& node() const { return m_node; }
    bool has(std::string_view name) const { return settings.has(name) || m_inputs.contains(name); }

    /// The first argument that is a value.
    ValueId self() const { return m_first ? m_first : throw Refusal("It has no tensor to work on."); }
    /// Empty if it is None or a number.
    ValueId tensor(std::string_view name) const;
    ValueId required(std::string_view name) const {
        return tensor(name) ? tensor(name) : throw Refusal(text("Its '{}' is no tensor.", name));
    }
    /// The items of a list, with an empty one for each None.
    Lowering::Values tensors(const std::string& name) const;
    /// A tensor or a number, in this type.
    ValueId operand(std::string_view name, ElementType element, double otherwise = 0) const;
    /// One integer or a list of them, any of which may be symbolic, as a list of int64.
    ValueId list(const std::string& name, std::int64_t otherwise = 0) const;
    /// A number for each of so many axes, from one or as many. Refuses symbolic ones.
    Integers perAxis(std::string_view name, std::int64_t axes, std::int64_t otherwise) const;
    /// Of the first argument, counted from the front.
    std::int64_t axis(std::string_view name, std::int64_t otherwise = 0) const;
    std::int64_t rank() const { return knownRank(onnx, self()); }

    /// Of its first output, as the file states it.
    ElementType result() const { return m_result; }

private:
    const Node& m_node;
    std::string m_op;
    ValueId m_first;
    ElementType m_result = ElementType::Unknown;
    std::map<std::string, ValueId, std::less<>> m_inputs;
};

/// The operators with these names, which are separated by spaces.
struct Rule {
    std::string_view names;
    OperatorKind kind;
    Lowering::Values (*lower)(Call&);
};

/// Makes a rule of a function with one result.
template <ValueId (*Lower)(Call&)>
Lowering::Values one(Call& call) {
    return {Lower(call)};
}

std::vector<Rule> arithmeticRules();
std::vector<Rule> layerRules();
std::vector<Rule> movementRules();

/// 0, 1, 2 and so on, for each position along an axis.
ValueId positionsAlong(Lowering& onnx, ValueId value, std::int64_t axis);

} // namespace netwright::torch_export_format

#pragma once

#include "core/graph/abilities.h"
#include "core/graph/onnx/operands.h"
#include "core/transform/node_builder.h"

/// Writing one node in other operators.
namespace netwright::decomposition {

using Integers = std::vector<std::int64_t>;
using Inputs = std::vector<Operand>;

/// A node cannot be written that way. The message is a clause that stands by itself.
struct Unfit : Refusal {
    using Refusal::Refusal;
};

/// Builds the small model that replaces a node. As with Operands, asking for what is not known throws.
class Rewriter {
public:
    /// The node is in opset `from`, and is written in opset `in`.
    Rewriter(const TranslationRequest& request, std::int64_t from, std::int64_t in);

    const Node& node() const { return *m_request.node; }
    const std::string& op() const { return node().op.type; }
    const onnx_format::Operands& operands() const { return m_operands; }
    bool has(std::size_t slot) const { return m_operands.has(slot); }
    bool wants(std::size_t output) const { return output < m_request.outputs.size() && m_request.outputs[output]; }

    /// An input, which is empty if it is left out.
    ValueId x(std::size_t slot = 0);
    Inputs allInputs();
    const Type& typeOf(ValueId value) const { return m_builder.typeOf(value); }
    ElementType element(std::size_t slot = 0) const;
    ElementType resultElement() const { return m_request.outputs.at(0)->type.element; }
    std::int64_t rank(std::size_t slot = 0) const { return std::ssize(m_operands.shape(slot)); }
    /// Of an axis that may count from the end.
    std::optional<std::int64_t> size(std::size_t slot, std::int64_t axis) const;

    /// An attribute, or else its default.
    std::int64_t integer(std::string_view name, std::int64_t fallback = 0) const;
    double real(std::string_view name, double fallback = 0) const;
    std::string word(std::string_view name) const;
    /// An attribute or a constant input. It is empty if there is neither.
    Integers list(std::string_view name, std::size_t slot = SIZE_MAX) const;
    Literals attributesBut(std::initializer_list<std::string_view> names) const;

    ValueId add(const std::string& op, Inputs inputs, Literals attributes = {}) {
        return m_builder.add(op, std::move(inputs), std::move(attributes));
    }
    std::vector<ValueId> addWithOutputs(const std::string& op, Inputs inputs, Literals attributes, std::size_t count) {
        return m_builder.addWithOutputs(op, std::move(inputs), std::move(attributes), count);
    }
    ValueId castTo(ValueId value, ElementType element) { return m_builder.castTo(value, element); }
    /// These two do nothing with an empty second value.
    ValueId plus(ValueId value, ValueId term) { return term ? add("Add", {value, term}) : value; }
    ValueId times(ValueId value, ValueId factor) { return factor ? add("Mul", {value, factor}) : value; }
    ValueId scaled(ValueId value, double factor) { return factor == 1 ? value : add("Mul", {value, factor}); }
    ValueId transposed(ValueId value, const Integers& axes);
    ValueId unsqueezed(ValueId value, const Integers& axes);
    ValueId sliced(ValueId value, std::int64_t axis, std::int64_t start, std::int64_t end = INT64_MAX);
    /// One dimension as an int64 scalar, and 0, 1, 2 and so on up to such a scalar.
    ValueId sizeOf(ValueId value, std::int64_t axis);
    ValueId countTo(ValueId end) { return add("Range", {0, end, 1}); }

    void give(ValueId value, std::size_t output = 0) { m_results[output] = value; }
    [[noreturn]] void fail(const std::string& reason) const { throw Unfit(reason); }
    /// Refuses an attribute that has another value than the one that a rule knows.
    void expect(std::string_view name, std::int64_t usual) const;

    Model finish();

private:
    const AttributeValue* attribute(std::string_view name) const;

    const TranslationRequest& m_request;
    Opsets m_opsets;
    InferenceRequest m_inference;
    onnx_format::Operands m_operands;
    Transaction m_draft;
    NodeBuilder m_builder;
    std::vector<ValueId> m_inputs;
    std::map<std::size_t, ValueId> m_results;
};

using Rule = void (*)(Rewriter&);
/// By the operator's qualified name.
using Rules = std::map<std::string, Rule>;

Rules arithmeticRules();
Rules normalizationRules();
Rules attentionRules();
Rules quantizationRules();
/// These keep the operator, and avoid what later opsets added to it.
Rules olderFormRules();

void writeEinsum(Rewriter& rewriter);

} // namespace netwright::decomposition

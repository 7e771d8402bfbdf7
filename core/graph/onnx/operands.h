#pragma once

#include "core/graph/fact.h"
#include "core/graph/formula.h"
#include "core/graph/model.h"

namespace netwright::onnx_format {

/// Small tensors up to this many elements are followed through the graph.
constexpr std::int64_t mostFollowed = 64;

/// An element of such a tensor. Floats that hold sizes get scaled and halved, so it is a fraction.
struct Element {
    Formula numerator;
    std::int64_t denominator = 1;

    Formula whole() const { return denominator == 1 ? numerator : Formula(); }
};

/// What the rules for sizes may ask of a node. Asking for what is not there or not known throws a standard exception,
/// which ends the rule without a result.
class Operands {
public:
    explicit Operands(const InferenceRequest& request) : m_request(request) {}

    const std::string& op() const { return m_request.node.op.type; }
    const std::string& domain() const { return m_request.node.op.domain; }
    std::int64_t opset() const { return versionOf(m_request.opsets, "").value_or(0); }
    std::size_t count() const { return m_request.inputs.size(); }
    std::size_t outputCount() const { return m_request.node.outputs.size(); }
    bool has(std::size_t slot) const { return slot < count() && m_request.inputs[slot]; }
    const Fact& fact(std::size_t slot) const;
    Formulas shape(std::size_t slot) const { return sizesOf(fact(slot).type.shape.value()); }
    /// Of a small input, in row-major order. Some or all may be unknown.
    std::vector<Element> elements(std::size_t slot) const;
    Formulas wholes(std::size_t slot) const;
    /// Of a constant input.
    std::vector<double> numbers(std::size_t slot) const;

    std::int64_t integer(std::string_view name, std::int64_t fallback) const;
    std::string word(std::string_view name) const;
    const Attribute* attribute(std::string_view name) const { return findAttribute(m_request.attributes, name); }
    /// A list that older opsets give as an attribute and newer ones as an input, or else `fallback`.
    Formulas list(std::string_view name, std::size_t slot, Formulas fallback = {}) const;

private:
    const InferenceRequest& m_request;
};

/// Counted from the front.
std::size_t axisIn(std::size_t rank, const Formula& axis);
/// 0, 1, 2 and so on.
Formulas firstNumbers(std::size_t count);
std::vector<std::int64_t> numbersOf(const Formulas& sizes);

/// What a Slice takes along one axis.
struct Stride {
    Formula start;
    std::int64_t step = 1;
    Formula count;
};
std::vector<Stride> stridesOf(const Operands& slice);

/// The label of each axis of an Einsum's inputs, and then of its result. The axes of an ellipsis get 0, 1 and so on
/// from the last, which no letter is.
std::vector<std::vector<int>> einsumLabelsOf(const Operands& einsum);

/// Whether a node of the default domain gives other numbers in each run, unless it has a seed.
bool isRandom(std::string_view type, std::size_t inputs);

/// Unknown unless it is a fraction over a small power of two.
Element elementOf(double number);

/// Runs a rule, which may give up by throwing.
template <class Rule>
void attempt(const Rule& rule) try {
    rule();
} catch (const std::bad_optional_access&) {
    return;
} catch (const std::out_of_range&) {
    return;
}

} // namespace netwright::onnx_format

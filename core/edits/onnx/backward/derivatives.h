#pragma once

#include "core/transform/transaction.h"

namespace netwright::backward {

using Sizes = std::vector<std::int64_t>;

/// Writes the nodes that take a gradient back through one forward node.
class Derivation {
public:
    Derivation(Transaction& transaction, NodeId node, ValueId gradient);

    /// The gradient of the loss by one input. Refuses what it has no rule for.
    ValueId ofInput(std::size_t slot);
    /// The same for the sum of two gradients of a value.
    ValueId sumOf(ValueId first, ValueId second) { return add("Add", {first, second}); }

private:
    ValueId add(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {});
    ValueId constant(TensorPtr tensor, const std::string& name);
    ValueId number(double value);
    ValueId list(const Sizes& numbers);
    Sizes sizesOf(ValueId value) const;
    std::int64_t integer(std::string_view name, std::int64_t fallback) const;
    Sizes integers(std::string_view name, Sizes fallback) const;
    double real(std::string_view name) const;

    ValueId reshaped(ValueId value, const Sizes& from, const Sizes& to);
    ValueId unbroadcast(ValueId value, const Sizes& from, const Sizes& to);
    ValueId swapped(ValueId value, std::size_t rank, std::size_t first);

    ValueId ofFunction();
    ValueId ofArithmetic(std::size_t slot);
    ValueId ofMatMul(std::size_t slot);
    ValueId ofGemm(std::size_t slot);
    ValueId ofConv(std::size_t slot);
    ValueId ofReduction();

    Transaction& m_transaction;
    const Model& m_model;
    const Node& m_node;
    const std::string& m_op;
    ValueId m_gradient;
};

/// Refuses a value whose sizes are not all numbers.
Sizes fixedSizesOf(const Version& version, ValueId value);

} // namespace netwright::backward

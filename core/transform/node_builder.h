#pragma once

#include "core/transform/new_nodes.h"

namespace netwright {

/// What a new node is to read: a value, or numbers that become a constant of the type that the operator needs there.
using Operand = std::variant<ValueId, AttributeValue>;

/// Adds nodes to one graph of a draft, and infers each as it goes, so that the next can build on its types.
class NodeBuilder {
public:
    /// What it adds is named `stem` and its operator.
    NodeBuilder(Transaction& transaction, GraphId graph, std::string stem = "");

    std::int64_t opset() const { return versionOf(m_model.opsetsFor(m_graph), "").value_or(0); }
    const Fact& factOf(ValueId value) const;
    const Type& typeOf(ValueId value) const { return factOf(value).type; }
    /// For a value that the base does not have, or has with another type.
    void assume(ValueId value, Fact fact) { m_facts[value] = std::move(fact); }
    /// For a node that was added in another way.
    void infer(NodeId id);

    /// Equal numbers share one constant.
    std::vector<ValueId> inputsFor(const Schema* schema, std::span<const Operand> operands);

    /// A list that this opset takes as an attribute, or as an input, may be given as either.
    std::vector<ValueId> addWithOutputs(const std::string& op, std::vector<Operand> operands, Literals attributes,
                                        std::size_t outputs);
    ValueId add(const std::string& op, std::vector<Operand> operands, Literals attributes = {}) {
        return addWithOutputs(op, std::move(operands), std::move(attributes), 1).front();
    }
    ValueId castTo(ValueId value, ElementType element);
    /// In the order in which they were added.
    std::span<const NodeId> nodes() const { return m_nodes; }

private:
    ElementType elementFor(const Schema* schema, std::span<const Operand> operands, std::size_t slot) const;
    ValueId constant(TensorPtr tensor, const std::string& name);

    Transaction& m_transaction;
    Model& m_model;
    GraphId m_graph;
    std::string m_stem;
    std::unordered_map<ValueId, Fact> m_facts;
    std::unordered_map<std::string, ValueId> m_constants;
    std::vector<NodeId> m_nodes;
};

} // namespace netwright

#pragma once

#include "core/graph/formula.h"
#include "core/transform/certainties.h"
#include "core/transform/transaction.h"

namespace netwright::simplification {

using Integers = std::vector<std::int64_t>;

bool isOneOf(const Node& node, std::initializer_list<std::string_view> types);
std::int64_t integerOf(const Node& node, std::string_view attribute, std::int64_t fallback);
double realOf(const Node& node, std::string_view attribute, double fallback);

/// The draft as passes see and change it. Every change keeps what each value holds, so what is known of a value stays
/// true, and the model is inferred again only to learn more.
///
/// Asking for a shape or a constant that is not known throws a standard exception, which ends the rule that asked.
class Sweep {
public:
    using Rule = std::function<void(NodeId, const Node&)>;

    /// With a selection, only its nodes and those inside them are rewritten.
    Sweep(Transaction& transaction, std::span<const NodeId> selection, bool sparesUnused);

    Transaction& transaction() { return m_transaction; }
    const Model& model() const { return m_model; }

    /// The standard operators that may be changed, in the order of a run. A node comes after those in its bodies.
    std::vector<NodeId> nodes() const;
    /// Gives each of those that has one of the types, or any if there are none, to the rule.
    void forEach(std::initializer_list<std::string_view> types, const Rule& rule);
    bool mayChange(NodeId id) const;
    std::int64_t opsetOf(const Node& node) const;

    const Fact& factOf(ValueId value) const { return m_certain->of(value); }
    std::span<const Problem> problems() const { return m_certain->problems(); }
    Type typeOf(ValueId value) const;
    Formulas shapeOf(ValueId value) const { return sizesOf(typeOf(value).shape.value()); }
    /// Null unless it is stored, and no caller can give it other data.
    TensorPtr constantOf(ValueId id) const;
    std::vector<double> numbersOf(ValueId value) const;
    /// Of a small tensor of integers. Some may be unknown.
    Formulas elementsOf(ValueId value) const;
    /// A list that older opsets give as an attribute, and newer ones as a stored input.
    Integers listOf(const Node& node, std::string_view attribute, std::size_t slot) const;
    /// Whether something outside the graph knows the value, so that it must stay as it is.
    bool isPinned(ValueId value) const { return m_pinned.contains(value); }
    bool hasOneReader(ValueId value) const;
    /// The node that makes one of the reader's inputs, if it has one of the types, and may be changed.
    NodeId producerOf(const Node& reader, std::size_t slot, std::initializer_list<std::string_view> types) const;

    /// Makes the readers of `from` read `to`, which holds the same. Outputs keep their names.
    void forward(ValueId from, ValueId to);
    /// The value that has taken over from one that was remembered.
    ValueId current(ValueId value) const;
    /// Stores what a node's output holds, in place of computing it.
    void store(ValueId value, TensorPtr tensor);
    ValueId addConstant(const Node& reader, std::string_view purpose, TensorPtr tensor);
    ValueId addList(const Node& reader, std::string_view purpose, const Integers& numbers);
    /// Makes a node compute its outputs in another way.
    void rewrite(NodeId id, const std::string& type, std::vector<ValueId> inputs, std::vector<Attribute> attributes);
    void setInput(NodeId node, std::size_t slot, ValueId value);
    /// Gives a node whose result has changed a new first output, and returns that.
    ValueId renewOutput(NodeId node);
    /// Makes an earlier node the producer of a value, in place of its own first output.
    void takeOver(NodeId node, ValueId value);
    void noteChange() { ++m_changes; }

    /// Removes what has become unread, and returns whether the last pass changed anything.
    bool finishPass();
    void inferAgain();
    /// Whether nothing has changed since then.
    bool isAsInferred() const { return m_isAsInferred; }

    /// About how many bytes of the file the nodes took that have gone, less what was spent on new constants.
    std::int64_t savedBytes = 0;

private:
    void define(ValueId value, TensorPtr tensor);
    void detach(ValueId value);
    void listNodes(GraphId graph, std::vector<NodeId>& order) const;
    std::int64_t bytesOfNodes() const;

    Transaction& m_transaction;
    Model& m_model;
    std::optional<Certainties> m_certain;
    std::map<Operator, GraphId> m_functions;
    std::unordered_set<NodeId> m_unselected;
    std::unordered_set<ValueId> m_pinned;
    std::vector<ValueId> m_sparedValues;
    std::vector<GraphId> m_sparedFunctions;
    std::unordered_map<ValueId, ValueId> m_successors;
    std::set<NodeId> m_newConstants;
    std::int64_t m_nodeBytes = 0;
    std::int64_t m_changes = 0;
    bool m_isAsInferred = false;
};

} // namespace netwright::simplification

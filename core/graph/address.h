#pragma once

#include "core/graph/name_index.h"

namespace netwright {

/// Translates between elements and the text that stands for them in commands and recipes.
///
///     conv1                       a name: in the main graph, else wherever it is unique
///     #12                         a position in the main graph's node list
///     choice>then_branch>#0       a node, one of its bodies, then a name or position there
///     @local.Block>q              a function, then a name or position there
///
/// It indexes names on first use, so it must not outlive a change to the model.
class Addresses {
public:
    explicit Addresses(const Model& model) : m_model(model), m_nodes(model), m_values(model) {}

    /// These refuse an address that fits nothing or several things.
    NodeId node(std::string_view address);
    ValueId value(std::string_view address);
    GraphId graph(std::string_view address);

    /// The value that a node of `scope` would read under this name, if any.
    ValueId visibleValue(GraphId scope, const std::string& name);

    std::string of(NodeId id);
    std::string of(ValueId id);
    /// Empty for the main graph.
    std::string of(GraphId id);

    std::size_t positionOf(NodeId id);

    /// For messages: "'conv1' (Conv)" or "#12 (Conv)".
    std::string mention(NodeId id);

private:
    NodeId nodeIn(GraphId scope, std::string_view name);
    /// Consumes the graph part of an address.
    GraphId descend(std::string_view& address);

    const Model& m_model;
    NameIndex<Node> m_nodes;
    NameIndex<Value> m_values;
    /// By node id, from 1; 0 until its graph is counted.
    std::vector<std::uint32_t> m_positions;
};

/// A graph's name for people: "main", "then_branch", or a function's name.
std::string titleOf(const Model& model, GraphId graph);

} // namespace netwright

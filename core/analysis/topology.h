#pragma once

#include "core/analysis/walks.h"
#include "core/graph/model.h"

namespace netwright {

class GroupingIndex;

/// Which nodes of one graph depend on which, by position in its node list. What a body captures counts as read by
/// the node that holds it.
class Topology {
public:
    Topology(const Model& model, GraphId graph);
    /// Sooner, but without reads().
    Topology(const Model& model, GraphId graph, const GroupingIndex& traits);

    GraphId graph() const { return m_graph; }
    int size() const { return static_cast<int>(m_nodes.size()); }
    NodeId node(int position) const { return m_nodes[static_cast<std::size_t>(position)]; }
    std::vector<NodeId> nodes(std::span<const int> positions) const;
    /// -1 for a node of another graph, or for no node.
    int position(NodeId id) const;

    /// Distinct and ascending.
    std::span<const int> parents(int position) const { return m_parents[position]; }
    std::span<const int> children(int position) const { return m_children[position]; }
    std::span<const ValueId> reads(int position) const;

private:
    /// `producersOf` takes a position, and a function to call with each node that the one there reads from.
    template <class ProducersOf>
    void link(ProducersOf producersOf);
    GraphId m_graph;
    std::vector<NodeId> m_nodes;
    std::uint32_t m_lowestId = 0;
    std::vector<int> m_positions;
    Adjacency m_parents;
    Adjacency m_children;
    std::vector<std::size_t> m_readStarts;
    std::vector<ValueId> m_reads;
};

/// Whether each node is listed after all that it depends on.
bool isInOrder(const Model& model, GraphId graph);
/// Whether all graphs are sure to be, if all of `before`'s were. It looks only at what has changed.
bool keepsOrder(const Model& model, const Model& before, const Difference& difference);

/// Each set of nodes that depend on each other, as ascending positions.
std::vector<std::vector<int>> findCycles(const Topology& topology);

/// Marks `starts` and all that they depend on, or all that depends on them.
std::vector<bool> markAncestors(const Topology& topology, std::span<const int> starts);
std::vector<bool> markDescendants(const Topology& topology, std::span<const int> starts);

} // namespace netwright

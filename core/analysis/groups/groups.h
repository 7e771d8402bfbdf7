#pragma once

#include "core/analysis/groups/grouping_index.h"
#include "core/analysis/topology.h"

#include <unordered_map>

namespace netwright {

/// The nodes of one graph, sorted into the modules that they were exported from or, if the file does not say, into
/// the blocks that repeat.
class Groups {
public:
    struct Group {
        std::string name;
        /// Identifies it across versions.
        std::string path;
        /// -1 for the whole graph, which is group 0. A group comes after its parent.
        int parent = -1;
        std::vector<int> groups;
        /// Those that lie in none of its groups, in the file's order. A constant lies with its first reader.
        std::vector<NodeId> nodes;
        /// At any depth, constants aside.
        std::int64_t size = 0;
        /// How many groups have the same operators, wiring, attributes and weight shapes, and which of them this is.
        int alike = 1;
        int ordinal = 1;
        /// The same for groups that are alike.
        std::uint64_t likeness = 0;
        /// It is no module, and its name is not for people.
        bool isMadeUp = false;
    };

    Groups(const Model& model, GraphId graph);
    /// `traits` must have followed the model.
    Groups(const Model& model, GraphId graph, const GroupingIndex& traits);

    std::span<const Group> all() const { return m_groups; }
    const Group& operator[](int group) const { return m_groups[group]; }
    /// The innermost group around a node.
    int groupOf(NodeId node) const { return m_groupAt[m_topology.position(node)]; }
    /// The innermost group around a node and all that is wired into it. Closing that group hides those wires.
    int groupAroundInputsOf(NodeId node) const { return m_aroundInputs[m_topology.position(node)]; }
    /// As isFolded() says.
    bool isFolded(NodeId node) const { return m_folded[m_topology.position(node)]; }
    /// The innermost group around both.
    int commonGroup(int a, int b) const;
    /// At any depth.
    std::vector<NodeId> nodesIn(int group) const;
    /// Whether a group is so much of the graph that closing it would leave little to see.
    bool isBulk(int group) const { return m_groups[group].size * 2 > m_groups.front().size; }

private:
    int add(int parent, std::string name, const std::string& step, std::int64_t size);
    /// Each takes the positions of the nodes that are not constants.
    void groupByScope(const GroupingIndex& traits, std::span<const int> operators);
    void adoptStrays(const Model& model, std::span<const int> operators);
    void groupByRepetition(const Model& model, std::span<const int> operators);
    void bundleLooseRuns(const Model& model, std::span<const int> operators);
    void findAlike(const GroupingIndex& traits, std::span<const int> operators);

    Topology m_topology;
    std::vector<Group> m_groups;
    /// By position.
    std::vector<int> m_groupAt;
    std::vector<int> m_aroundInputs;
    std::vector<bool> m_folded;
};

} // namespace netwright

#pragma once

#include "core/graph/model.h"

#include <unordered_map>

namespace netwright {

/// The nodes of one graph, sorted into the modules that they were exported from.
class Groups {
public:
    struct Group {
        std::string name;
        /// The names from the top down, which identify it across versions.
        std::string path;
        /// -1 for the whole graph, which is group 0. A group comes after its parent.
        int parent = -1;
        std::vector<int> groups;
        /// Those that lie in none of its groups, in the file's order.
        std::vector<NodeId> nodes;
        /// At any depth, constants aside.
        std::int64_t size = 0;
    };

    Groups(const Model& model, GraphId graph);

    std::span<const Group> all() const { return m_groups; }
    const Group& operator[](int group) const { return m_groups[group]; }
    /// The innermost group around a node.
    int groupOf(NodeId node) const { return m_groupOfNode.at(node); }
    /// At any depth.
    std::vector<NodeId> nodesIn(int group) const;

private:
    std::vector<Group> m_groups;
    std::unordered_map<NodeId, int> m_groupOfNode;
};

} // namespace netwright

#pragma once

#include "core/analysis/query/selection.h"
#include "core/analysis/version.h"

namespace netwright {

/// A model as a tree: ports, nodes by module with their bodies under them, weights and functions.
struct Outline {
    struct Entry {
        enum class Kind { Heading, Graph, Group, Node, Value };
        Kind kind = Kind::Heading;
        std::string label;
        std::string detail;
        GraphId graph;
        NodeId node;
        ValueId value;
        /// Entry 0 is the root, and has none.
        int parent = -1;
        int row = 0;
        std::vector<int> children;
    };

    Outline() : entries(1) {}
    explicit Outline(const Version& version);

    /// What choosing an entry selects in its graph.
    Selection selectionOf(int entry) const;
    /// The labels from the root down, which find the same entry in another version.
    std::string pathOf(int entry) const;

    std::vector<Entry> entries;
    std::unordered_map<NodeId, int> entryOfNode;
};

} // namespace netwright

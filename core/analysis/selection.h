#pragma once

#include "core/analysis/topology.h"

namespace netwright {

/// Nodes of one graph, or a single value.
struct Selection {
    std::vector<NodeId> nodes;
    ValueId value;

    bool empty() const { return nodes.empty() && !value; }
    bool operator==(const Selection&) const = default;
};

enum class Reach {
    Nothing,
    Producers,
    Readers,
    Ancestors,
    Descendants,
    /// Every node on a path from one selected node to another.
    Between,
};

/// The selected nodes and those within reach of the selection, in the file's order. With `operators`, only nodes of
/// those types are kept; the walk passes through the others.
std::vector<NodeId> grow(const Model& model, const Topology& topology, const Selection& selection, Reach reach,
                         std::span<const std::string> operators = {});

/// The part of a selection that still exists in `graph` of this version.
Selection surviving(const Model& model, GraphId graph, Selection selection);

/// The values that a selection yields: the selected value, or the outputs of its nodes that no other of them reads.
std::vector<ValueId> resultsOf(const Model& model, const Selection& selection);

} // namespace netwright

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

/// The selected nodes and those within `depth` edges of them, upward or downward.
std::vector<NodeId> neighbourhoodOf(const Model& model, const Topology& topology, const Selection& selection,
                                    int depth);

/// The part of a selection that still exists in this version, in `graph` or in one body inside it.
Selection surviving(const Model& model, GraphId graph, Selection selection);

/// A node that a value can be found at: its producer, or else its first reader.
NodeId nodeAt(const Model& model, ValueId value);

/// The values that a selection yields: the selected value, or the outputs of its nodes that no other of them reads.
std::vector<ValueId> resultsOf(const Model& model, const Selection& selection);

} // namespace netwright

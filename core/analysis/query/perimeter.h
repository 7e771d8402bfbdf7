#pragma once

#include "core/analysis/topology.h"

namespace netwright {

/// A value that crosses the edge of a set of nodes.
struct Crossing {
    ValueId value;
    /// The producer or reader outside, in the same graph. Empty for the graph's own input or output.
    NodeId outside;
    bool operator==(const Crossing&) const = default;
};

struct Perimeter {
    /// Each sorted by the value's name, then the node's position. Weights are not on it.
    std::vector<Crossing> inputs;
    std::vector<Crossing> outputs;
    /// Outside nodes that feed the set although they depend on it: a path leaves through them and comes back.
    std::vector<NodeId> detours;
};

enum class Constants {
    /// Constant nodes are nodes like any other.
    AsNodes,
    /// Constant nodes outside the set count as weights, which is how they are drawn.
    AsWeights,
};

Perimeter findPerimeter(const Model& model, const Topology& topology, std::span<const NodeId> nodes,
                        Constants constants = Constants::AsNodes);

/// The distinct values of a side, in its order.
std::vector<ValueId> valuesOf(std::span<const Crossing> side);

/// The one graph that holds all of `nodes`. Refuses nodes of several graphs.
GraphId commonGraph(const Model& model, std::span<const NodeId> nodes);

} // namespace netwright

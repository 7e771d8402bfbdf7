#pragma once

#include "core/codegen/source.h"

namespace netwright::codegen {

/// What one statement runs: a node, or all the nodes of a part.
struct Unit {
    std::vector<NodeId> nodes;
    /// -1 for a node.
    int part = -1;
};

/// Sorts nodes that lie in the same `depth` parts into units, in an order that keeps to theirs as far as it can. A part
/// that a path leaves and enters again cannot be one call, and is dissolved.
std::vector<Unit> unitsOf(Source& source, std::span<const NodeId> nodes, std::size_t depth);

} // namespace netwright::codegen

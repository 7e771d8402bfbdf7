#pragma once

#include "core/graph/model.h"

/// For formats whose list of operators also has ones that only stand for an input, a weight or an output. In the graph
/// those are ports and weights, so that edits need not know of them.
namespace netwright {

struct StandIn {
    ValueId value;
    /// Its position in the file's list, which it keeps as far as the nodes allow.
    std::size_t place = 0;
};

/// A node, or else a position among the sources or the sinks.
struct ListEntry {
    NodeId node;
    bool isSink = false;
    std::size_t standIn = 0;
};

/// The main graph's nodes in their order, with each source before its first consumer and each sink after its producer.
std::vector<ListEntry> interleave(const Model& model, std::span<const StandIn> sources, std::span<const StandIn> sinks);

/// Moves them down as far as it takes to be listed in this order.
void keepInOrder(std::span<StandIn> standIns);

} // namespace netwright

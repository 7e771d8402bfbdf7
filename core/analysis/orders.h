#pragma once

#include "core/analysis/topology.h"

/// Execution orders, as positions in a graph's node list. Nodes on or below a cycle are left out, except by
/// depthFirstOrder, which needs a graph without one.
namespace netwright {

/// The valid order closest to the file's: always the ready node with the lowest position.
std::vector<int> fileOrder(const Topology& topology);

/// The ready node with the lowest priority, then position. Each constant goes just before its first reader, and unread
/// ones go last.
std::vector<int> priorityOrder(const Model& model, const Topology& topology);

/// Reverse post-order, from the readers of inputs and weights and then from the nodes that read nothing.
std::vector<int> depthFirstOrder(const Model& model, const Topology& topology);

/// Level by level, where a level is what could run in parallel.
std::vector<int> breadthFirstOrder(const Topology& topology);

/// How many nodes lie on the longest path to each node. `order` is any valid one.
std::vector<int> levelsOf(const Topology& topology, std::span<const int> order);

} // namespace netwright

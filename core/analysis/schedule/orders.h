#pragma once

#include "core/analysis/topology.h"

#include <functional>

/// Execution orders, as positions in a graph's node list. Nodes on or below a cycle are left out, except by
/// depthFirstOrder, which needs a graph without one.
namespace netwright {

/// What a sort does, as it does it.
struct SortEvent {
    enum class Kind {
        /// The node joins the heap, the queue or the stack, and later leaves it.
        Push,
        Pop,
        /// One more of the nodes that it waits for has run.
        Satisfy,
    };
    Kind kind;
    int position;
};
using SortListener = std::function<void(SortEvent)>;

/// The valid order closest to the file's: always the ready node with the lowest position.
std::vector<int> fileOrder(const Topology& topology, const SortListener& listener = {});

/// The ready node with the lowest priority, then position. Each constant goes just before its first consumer, and
/// unread ones go last.
std::vector<int> priorityOrder(const Model& model, const Topology& topology, const SortListener& listener = {});

/// Reverse post-order, from the readers of inputs and weights and then from the nodes that read nothing.
std::vector<int> depthFirstOrder(const Model& model, const Topology& topology, const SortListener& listener = {});

/// Level by level, where a level is what could run in parallel.
std::vector<int> breadthFirstOrder(const Topology& topology, const SortListener& listener = {});

/// The valid order closest to a wish: always the ready node that comes first in it. A node that it leaves out
/// comes just before it is needed, or last.
std::vector<int> closestOrder(const Topology& topology, std::span<const int> wish, const SortListener& listener = {});

/// How many nodes lie on the longest path to each node. `order` is any valid one.
std::vector<int> levelsOf(const Topology& topology, std::span<const int> order);

/// The places in a valid order at which all nodes before are ancestors of all nodes after, so that every order has run
/// the same ones there. Both ends are among them. Nodes that `order` leaves out are ignored.
std::vector<std::size_t> narrowCuts(const Topology& topology, std::span<const int> order);

} // namespace netwright

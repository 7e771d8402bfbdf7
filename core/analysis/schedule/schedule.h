#pragma once

#include "core/analysis/analysis.h"
#include "core/analysis/schedule/footprint.h"
#include "core/analysis/schedule/memory.h"
#include "core/analysis/schedule/orders.h"

namespace netwright {

enum class OrderKind { File, Priority, DepthFirst, BreadthFirst, LowMemory };

struct OrderName {
    OrderKind kind;
    std::string_view id;
    std::string_view meaning;
};

std::span<const OrderName> orderNames();
std::vector<std::string> orderIds();
/// Refuses an id that names no order.
OrderKind orderNamed(std::string_view id);

struct ScheduleRequest {
    OrderKind by = OrderKind::File;
    /// If given, only what these values depend on is kept.
    std::vector<ValueId> outputs;
    bool hideConstants = false;
    /// Leaves out the nodes that only compute a Reshape's target.
    bool hideShapeOperators = false;
    SizeValues sizes;
    /// An order of the user's own, in place of `by`. The nearest valid one is taken.
    std::optional<std::vector<NodeId>> given;
    /// The order ends where `given` does, as in an exercise.
    bool unfinished = false;
    /// `given` is what a runtime was seen to do, and not the user's choice.
    bool measured = false;
};

struct Schedule {
    std::vector<NodeId> steps;
    /// Of the whole run: hidden nodes take their memory all the same.
    std::int64_t peakBytes = 0;
    /// Of the low-memory order: it is proven that none has a lower peak.
    bool lowestPeak = false;
    SizeGuesses guesses;
};

/// In the order of OrderKind.
enum class SortMethod { FileHeap, PriorityHeap, Stack, Queue, Search, Given };

/// A schedule in the making, by positions in the graph.
struct Sorting {
    SortMethod method = SortMethod::FileHeap;
    /// With the hidden nodes.
    std::vector<int> order;
    std::vector<bool> included;
    std::vector<bool> hidden;
    /// The constants that the priority order puts off.
    std::vector<bool> moved;
    std::vector<ValueId> results;
    bool lowestPeak = false;
};

/// Goes as far as a cycle lets it. The two orders that need the whole graph then give way to the file's.
Sorting sortGraph(const Model& model, const Analysis& analysis, const Topology& topology,
                  const ScheduleRequest& request, const SortListener& listener = {}, const std::stop_token& stop = {});

/// Refuses a graph with a cycle or with a value that nothing produces, naming the nodes.
Schedule makeSchedule(const Model& model, const Analysis& analysis, GraphId graph, const ScheduleRequest& request,
                      const std::stop_token& stop = {});

} // namespace netwright

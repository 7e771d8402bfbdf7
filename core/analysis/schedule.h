#pragma once

#include "core/analysis/analysis.h"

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
};

struct Schedule {
    std::vector<NodeId> steps;
    /// Of the whole run: hidden nodes take their memory all the same.
    std::int64_t peakBytes = 0;
};

/// Refuses a graph with a cycle or with a value that nothing produces, naming the nodes.
Schedule makeSchedule(const Model& model, const Analysis& analysis, GraphId graph, const ScheduleRequest& request,
                      const std::stop_token& stop = {});

} // namespace netwright

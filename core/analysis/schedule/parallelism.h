#pragma once

#include "core/analysis/schedule/walkthrough.h"

namespace netwright {

/// How the nodes of an order could share several workers, if moving values between them were free.
struct Parallelism {
    struct Task {
        NodeId node;
        int worker = 0;
        std::int64_t start = 0;
        std::int64_t end = 0;
        bool critical = false;
    };

    /// By start. Constants take no time, and have none.
    std::vector<Task> tasks;
    std::int64_t work = 0;
    std::int64_t finish = 0;
    /// The longest chain, which no number of workers can shorten.
    std::vector<NodeId> criticalPath;
    std::int64_t criticalLength = 0;
    int levels = 0;
    int widestLevel = 0;
    /// With the constants left out. Nothing if there are too many to count.
    std::optional<double> validOrders;
};

enum class TaskCost { Unit, Operations };

/// A free worker takes the ready node with the longest path to the end. By operations, a node costs its
/// multiply-accumulates, or else a quarter of the bytes that it makes.
Parallelism analyzeParallelism(const Walkthrough& walkthrough, int workers, TaskCost cost,
                               const std::stop_token& stop = {});

std::string describe(const Parallelism& parallelism, int workers, TaskCost cost);

} // namespace netwright

#pragma once

#include "core/analysis/schedule/walkthrough.h"

namespace netwright {

enum class TaskCost { Unit, Operations, Given, Measured };

/// How many workers there are, and how long each node takes.
struct WorkerPlan {
    static constexpr int mostWorkers = 64;

    int workers = 2;
    /// By operations, a node costs its multiply-accumulates, or else a quarter of the bytes that it makes.
    TaskCost cost = TaskCost::Unit;
    /// If they are given, or measured in microseconds. A node that has none takes 1.
    std::map<NodeId, std::int64_t> durations;

    bool operator==(const WorkerPlan&) const = default;
    /// "3 steps", "40 µs".
    std::string spell(std::int64_t time) const;
};

/// How the nodes of an order share several workers, if moving values between them is free.
struct Parallelism {
    struct Task {
        NodeId node;
        int worker = 0;
        std::int64_t start = 0;
        std::int64_t end = 0;
        bool critical = false;
        /// The longest chain from its start to the end of the graph.
        std::int64_t remaining = 0;
    };
    /// From the start of the node that makes it to the end of the last that reads it.
    struct Span {
        std::int64_t from = 0;
        std::int64_t to = 0;
    };

    WorkerPlan plan;
    /// In the order in which they were handed out. Constants take no time, and have none.
    std::vector<Task> tasks;
    std::int64_t work = 0;
    std::int64_t finish = 0;
    /// The longest chain, which no number of workers can shorten.
    std::vector<NodeId> criticalPath;
    std::int64_t criticalLength = 0;
    int levels = 0;
    int widestLevel = 0;
    std::unordered_map<ValueId, Span> lives;
    /// Of these tasks as they overlap, and as one worker would run them in turn.
    std::int64_t peakBytes = 0;
    std::int64_t peakBytesInTurn = 0;

    std::int64_t idle() const;
};

/// A free worker takes the ready node with the longest path to the end. In an order of the user's own, each node goes
/// in turn to the worker that can start it first.
Parallelism analyzeParallelism(const Walkthrough& walkthrough, const WorkerPlan& plan,
                               const std::stop_token& stop = {});

/// With the constants left out. Nothing if there are too many to count.
std::optional<double> countValidOrders(const Walkthrough& walkthrough, const std::stop_token& stop = {});

std::string describe(const Parallelism& found);
/// "3 levels, up to 2 wide. 6 valid orders."
std::string describeFreedom(const Parallelism& found, std::optional<double> validOrders);

} // namespace netwright

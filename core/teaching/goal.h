#pragma once

#include "core/analysis/schedule/parallelism.h"

namespace netwright {

/// What an exercise asks for, beyond a valid order. All that is set must hold.
struct Goal {
    std::optional<OrderKind> order;
    std::vector<std::pair<NodeId, NodeId>> before;
    std::optional<std::int64_t> peakBytes;
    std::optional<std::int64_t> makespan;
};

struct Verdict {
    bool isMet = false;
    /// If it is not met, this explains the first wrong pick.
    std::string sentence;
};

/// An order of the main graph to find by hand. Constants that have no box are never picked: they run when needed.
class Exercise {
public:
    /// With no goal, it asks for the lowest peak. Of `request`, only the outputs and the sizes count.
    Exercise(VersionPtr version, GraphId graph, const ScheduleRequest& request, const std::optional<Goal>& goal,
             WorkerPlan workers, const std::stop_token& stop = {});

    const Goal& goal() const { return m_goal; }
    const WorkerPlan& workers() const { return m_workers; }
    /// Before any pick.
    const Walkthrough& start() const { return m_start; }
    /// The picks of the order that the goal names, each with the reason for it.
    std::span<const std::pair<NodeId, std::string>> expected() const { return m_expected; }

    /// "Goal: run right before left."
    std::string describeGoal() const;
    /// The durations or the sizes that the goal is about, if any.
    std::string describeGivens() const;
    /// Replays the picks, which need not be valid or complete.
    Verdict judge(std::span<const NodeId> given) const;
    /// The run that some valid picks make.
    WalkthroughPtr replay(std::span<const NodeId> picks) const;
    /// Picks that meet the goal, unless a brief search finds none.
    std::optional<std::vector<NodeId>> solve(const std::stop_token& stop = {}) const;

    /// Whether it asks for more than a valid order, and a brief search finds none that fails.
    bool isTrivial(const std::stop_token& stop = {}) const;

    /// The nodes of an order that can be picked.
    std::vector<NodeId> picksOf(std::span<const NodeId> order) const;
    std::string nameOf(NodeId node) const;

private:
    std::string faultOfValidity(std::span<const NodeId> picks) const;
    std::string faultOfOrder(std::span<const NodeId> picks) const;
    std::string faultOfPeak(const Walkthrough& attempt) const;
    std::string faultOfMakespan(const Walkthrough& attempt) const;

    Walkthrough m_start;
    Goal m_goal;
    WorkerPlan m_workers;
    std::vector<std::pair<NodeId, std::string>> m_expected;
};

} // namespace netwright

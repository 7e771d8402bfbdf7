#pragma once

#include "core/analysis/schedule/moment.h"
#include "core/analysis/schedule/parallelism.h"

namespace netwright {

/// A parallel run, with a frame for each instant at which a node starts or ends.
class WorkerReel final : public Reel {
public:
    WorkerReel(WalkthroughPtr walkthrough, const WorkerPlan& plan, const std::stop_token& stop = {});

    const Parallelism& parallelism() const { return m_found; }
    std::int64_t timeAt(int frame) const { return m_times.at(frame); }
    /// The last that is no later.
    int frameAt(std::int64_t time) const;

    int frameCount() const override { return static_cast<int>(m_times.size()); }
    std::string counterAt(int frame) const override;
    std::string captionAt(int frame) const override;
    std::optional<Badge> badgeOf(int frame, NodeId node) const override;
    NodeId focusAt(int frame) const override;
    bool isLive(int frame, ValueId value) const override;

private:
    /// Null for a worker that is idle.
    const Parallelism::Task* taskOf(int worker, std::int64_t time) const;
    int missingAt(int position, std::int64_t time) const;

    WalkthroughPtr m_walkthrough;
    Parallelism m_found;
    std::vector<std::int64_t> m_times;
    /// Places in the tasks: by position, or -1, and for each worker by start.
    std::vector<int> m_taskAt;
    std::vector<std::vector<int>> m_lanes;
};

} // namespace netwright

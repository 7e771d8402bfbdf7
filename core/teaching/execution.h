#pragma once

#include "core/analysis/schedule/moment.h"
#include "core/runtime/trace.h"

namespace netwright {

/// The nodes as one run went through them: round each loop, down the branches taken and into each call. Within a graph
/// they are in the file's order, and a node comes before what runs inside it. Frame 0 is before the first.
class Execution final : public Reel {
public:
    struct Step {
        NodeId node;
        PlaceView place;
        /// The step after the last that runs inside it.
        int end = 0;
    };

    /// Refuses a trace in which iterations were skipped.
    explicit Execution(TracePtr trace);

    const Trace& trace() const { return *m_trace; }
    std::span<const Step> steps() const { return m_steps; }
    std::string nameOf(NodeId node) const;
    /// "iteration 2 › then_branch", or nothing in the main graph.
    std::string whereIs(const Step& step) const;

    int frameCount() const override { return static_cast<int>(m_steps.size()) + 2; }
    std::string counterAt(int frame) const override;
    std::string captionAt(int frame) const override;
    std::optional<Badge> badgeOf(int frame, NodeId node) const override;
    NodeId focusAt(int frame) const override;

private:
    const Step* stepAt(int frame) const;
    std::string describeInside(int index) const;

    TracePtr m_trace;
    std::vector<Step> m_steps;
    std::unordered_map<NodeId, std::vector<int>> m_stepsOf;
    std::unordered_map<NodeId, std::size_t> m_numbers;
};

} // namespace netwright

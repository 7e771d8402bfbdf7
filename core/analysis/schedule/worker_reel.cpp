#include "core/analysis/schedule/worker_reel.h"

#include "core/analysis/schedule/narration.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>

namespace netwright {

WorkerReel::WorkerReel(WalkthroughPtr walkthrough, const WorkerPlan& plan, const std::stop_token& stop)
    : m_walkthrough(std::move(walkthrough)), m_found(analyzeParallelism(*m_walkthrough, plan, stop)), m_times{0},
      m_taskAt(m_walkthrough->topology().size(), -1), m_lanes(plan.workers) {
    for (int index = 0; const Parallelism::Task& task : m_found.tasks) {
        m_times.insert(m_times.end(), {task.start, task.end});
        m_taskAt[m_walkthrough->topology().position(task.node)] = index;
        m_lanes[task.worker].push_back(index++);
    }
    std::ranges::sort(m_times);
    m_times.erase(std::ranges::unique(m_times).begin(), m_times.end());
}

int WorkerReel::frameAt(std::int64_t time) const {
    return std::max(static_cast<int>(std::ranges::upper_bound(m_times, time) - m_times.begin()) - 1, 0);
}

const Parallelism::Task* WorkerReel::taskOf(int worker, std::int64_t time) const {
    const auto next =
        std::ranges::upper_bound(m_lanes[worker], time, {}, [this](int task) { return m_found.tasks[task].end; });
    return next != m_lanes[worker].end() && m_found.tasks[*next].start <= time ? &m_found.tasks[*next] : nullptr;
}

int WorkerReel::missingAt(int position, std::int64_t time) const {
    const Model& model = m_walkthrough->version()->model;
    return static_cast<int>(std::ranges::count_if(m_walkthrough->topology().parents(position), [&](int parent) {
        return m_taskAt[parent] >= 0 ? m_found.tasks[m_taskAt[parent]].end > time
                                     : !model.dialect->isConstant(model.node(m_walkthrough->topology().node(parent)));
    }));
}

std::string WorkerReel::counterAt(int frame) const {
    return text("Time {} of {}", grouped(timeAt(frame)), grouped(m_found.finish));
}

std::string WorkerReel::captionAt(int frame) const {
    if (frame == frameCount() - 1 && !m_walkthrough->isFinished())
        return explain(*m_walkthrough, m_walkthrough->frameCount() - 1);
    if (frame == frameCount() - 1)
        return text("All have run after {}, and the critical path takes {}.", m_found.plan.spell(m_found.finish),
                    m_found.plan.spell(m_found.criticalLength));
    std::vector<std::string> parts;
    int idle = 0;
    for (int worker = 0; worker < m_found.plan.workers; ++worker) {
        const Parallelism::Task* task = taskOf(worker, timeAt(frame));
        idle += task ? 0 : 1;
        if (task)
            parts.push_back(text("worker {} {} {}", worker + 1, task->start == timeAt(frame) ? "starts" : "is still on",
                                 briefName(*m_walkthrough, m_walkthrough->topology().position(task->node))));
    }
    return text("At time {}, {}.{}", grouped(timeAt(frame)), listed(parts, 4),
                idle == 0 ? "" : text(" {} {} idle.", counted(idle, "worker"), idle == 1 ? "is" : "are"));
}

std::optional<Badge> WorkerReel::badgeOf(int frame, NodeId node) const {
    using enum Walkthrough::State;
    const int position = m_walkthrough->topology().position(node);
    const Model& model = m_walkthrough->version()->model;
    if (position < 0 || model.dialect->isConstant(model.node(node)))
        return std::nullopt;
    if (!m_walkthrough->sorting().included[position])
        return Badge{Waiting, "not needed"};
    const std::int64_t time = timeAt(frame);
    if (const Parallelism::Task* task = m_taskAt[position] < 0 ? nullptr : &m_found.tasks[m_taskAt[position]];
        task && task->start <= time)
        return task->end <= time ? Badge{Done, text("✓ at {}", grouped(task->end))}
                                 : Badge{Running, text("worker {}", task->worker + 1)};
    const int missing = missingAt(position, time);
    return missing == 0 ? Badge{Ready, "ready"} : Badge{Waiting, text("waits for {}", missing)};
}

NodeId WorkerReel::focusAt(int frame) const {
    for (int worker = 0; worker < m_found.plan.workers; ++worker)
        if (const Parallelism::Task* task = taskOf(worker, timeAt(frame)); task && task->start == timeAt(frame))
            return task->node;
    return {};
}

bool WorkerReel::isLive(int frame, ValueId value) const {
    const auto life = m_found.lives.find(value);
    return life != m_found.lives.end() && life->second.from <= timeAt(frame) && timeAt(frame) < life->second.to;
}

} // namespace netwright

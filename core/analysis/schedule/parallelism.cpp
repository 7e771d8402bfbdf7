#include "core/analysis/schedule/parallelism.h"

#include "core/analysis/query/cost.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>
#include <ranges>
#include <set>
#include <utility>

namespace netwright {
namespace {

/// Between narrow cuts, it counts the ways to reach each set of finished nodes. The stretches multiply.
std::optional<double> countOrders(const Topology& topology, std::span<const int> order, const std::stop_token& stop) {
    constexpr std::size_t mostCounted = 300'000;
    std::size_t explored = 0;
    double total = 1;
    for (const auto& [first, end] : narrowCuts(topology, order) | std::views::pairwise) {
        const std::span<const int> stretch = order.subspan(first, end - first);
        if (stretch.size() > 64)
            return std::nullopt;
        std::vector<std::uint64_t> parents(stretch.size());
        for (std::size_t at = 0; at < stretch.size(); ++at)
            for (std::size_t earlier = 0; earlier < at; ++earlier)
                parents[at] |=
                    std::uint64_t{std::ranges::binary_search(topology.parents(stretch[at]), stretch[earlier])}
                    << earlier;
        std::map<std::uint64_t, double> ways{{0, 1}};
        for (std::size_t step = 0; step < stretch.size(); ++step) {
            stopIfAsked(stop);
            for (const auto& [finished, count] : std::exchange(ways, {}))
                for (std::size_t at = 0; at < stretch.size(); ++at)
                    if ((finished >> at & 1) == 0 && (parents[at] & ~finished) == 0)
                        ways[finished | std::uint64_t{1} << at] += count;
            explored += ways.size() - 1;
            if (explored > mostCounted)
                return std::nullopt;
        }
        total *= ways.begin()->second;
    }
    return std::isfinite(total) ? std::optional(total) : std::nullopt;
}

void assignWorkers(const Topology& topology, std::span<const int> order, std::span<const std::int64_t> durations,
                   std::span<const std::int64_t> remaining, int workers, Parallelism& found) {
    std::vector<int> missing(topology.size(), -1);
    std::priority_queue<std::pair<std::int64_t, int>> ready;
    for (const int position : order)
        if (missing[position] = static_cast<int>(
                std::ranges::count_if(topology.parents(position), [&](int parent) { return durations[parent] > 0; }));
            missing[position] == 0)
            ready.emplace(remaining[position], -position);
    std::set<int> idle(std::from_range, std::views::iota(0, workers));
    std::set<std::tuple<std::int64_t, int, int>> running;
    while (!ready.empty() || !running.empty()) {
        for (; !ready.empty() && !idle.empty(); ready.pop()) {
            const int position = -ready.top().second;
            const int worker = idle.extract(idle.begin()).value();
            found.tasks.push_back(
                {topology.node(position), worker, found.finish, cappedSum(found.finish, durations[position])});
            running.emplace(found.tasks.back().end, position, worker);
        }
        for (found.finish = std::get<0>(*running.begin());
             !running.empty() && std::get<0>(*running.begin()) == found.finish;) {
            const auto [end, position, worker] = running.extract(running.begin()).value();
            idle.insert(worker);
            for (const int child : topology.children(position))
                if (--missing[child] == 0)
                    ready.emplace(remaining[child], -child);
        }
    }
}

/// Of the workers that can start it first, each node takes the one that has been free for the shortest time.
void assignInTurn(const Topology& topology, std::span<const int> order, std::span<const std::int64_t> durations,
                  int workers, Parallelism& found) {
    std::vector<std::int64_t> ends(topology.size());
    std::vector<std::int64_t> freeAt(workers);
    for (const int position : order) {
        if (durations[position] == 0)
            continue;
        std::int64_t ready = 0;
        for (const int parent : topology.parents(position))
            ready = std::max(ready, ends[parent]);
        const auto worker =
            std::ranges::min_element(freeAt, {}, [&](std::int64_t at) { return std::pair(std::max(at, ready), -at); });
        const std::int64_t start = std::max(*worker, ready);
        ends[position] = *worker = cappedSum(start, durations[position]);
        found.tasks.push_back({topology.node(position), static_cast<int>(worker - freeAt.begin()), start, *worker});
        found.finish = std::max(found.finish, *worker);
    }
}

std::int64_t peakOfTasks(const MemoryModel& memory, const Topology& topology, std::span<const Parallelism::Task> tasks,
                         std::unordered_map<ValueId, Parallelism::Span>& lives) {
    // What ends at an instant is freed before what starts at it is allocated.
    std::vector<std::tuple<std::int64_t, bool, int>> events;
    for (const Parallelism::Task& task : tasks) {
        events.emplace_back(task.start, true, topology.position(task.node));
        events.emplace_back(task.end, false, topology.position(task.node));
    }
    std::ranges::sort(events);
    MemoryModel::Run run(memory);
    std::int64_t live = 0;
    std::int64_t peak = 0;
    for (const auto& [time, starts, position] : events) {
        if (starts) {
            peak = std::max(peak, live += memory.allocatedBy(position));
            for (const int slot : memory.outputsOf(position))
                lives[memory.valueOf(slot)] = {time, INT64_MAX};
            continue;
        }
        live -= memory.unreadBy(position);
        run.step(position);
        for (const int slot : memory.readsOf(position))
            if (const auto life = lives.find(memory.valueOf(slot)); life != lives.end() && run.readersLeft(slot) == 0) {
                live -= memory.bytesOf(slot);
                life->second.to = time;
            }
        for (const int slot : memory.outputsOf(position))
            if (run.readersLeft(slot) == 0)
                lives[memory.valueOf(slot)].to = time;
    }
    return peak;
}

void countParallelMemory(const Walkthrough& walkthrough, Parallelism& found) {
    const auto& [model, analysis] = *walkthrough.version();
    const MemoryModel memory(model, analysis, walkthrough.topology(), walkthrough.sorting().results,
                             walkthrough.sorting().included, walkthrough.request().sizes);
    found.peakBytes = peakOfTasks(memory, walkthrough.topology(), found.tasks, found.lives);
    std::vector<Parallelism::Task> inTurn;
    for (const int position : walkthrough.order())
        if (const NodeId node = walkthrough.topology().node(position); !model.dialect->isConstant(model.node(node)))
            inTurn.push_back({node, 0, std::ssize(inTurn), std::ssize(inTurn) + 1});
    std::unordered_map<ValueId, Parallelism::Span> lives;
    found.peakBytesInTurn = peakOfTasks(memory, walkthrough.topology(), inTurn, lives);
}

std::vector<int> tasksInFileOrder(const Walkthrough& walkthrough) {
    const Model& model = walkthrough.version()->model;
    std::vector<int> order = fileOrder(walkthrough.topology());
    std::erase_if(order, [&](int position) {
        return !walkthrough.sorting().included[position] ||
               model.dialect->isConstant(model.node(walkthrough.topology().node(position)));
    });
    return order;
}

} // namespace

std::string WorkerPlan::spell(std::int64_t time) const {
    switch (cost) {
    case TaskCost::Operations: return humanCount(time) + " operations";
    case TaskCost::Measured: return grouped(time) + " µs";
    case TaskCost::Given: return counted(time, "unit");
    case TaskCost::Unit: break;
    }
    return counted(time, "step");
}

std::int64_t Parallelism::idle() const {
    std::int64_t left = finish > INT64_MAX / plan.workers ? INT64_MAX : finish * plan.workers;
    for (const Task& task : tasks)
        left -= task.end - task.start;
    return left;
}

std::optional<double> countValidOrders(const Walkthrough& walkthrough, const std::stop_token& stop) {
    return countOrders(walkthrough.topology(), tasksInFileOrder(walkthrough), stop);
}

Parallelism analyzeParallelism(const Walkthrough& walkthrough, const WorkerPlan& plan, const std::stop_token& stop) {
    const Topology& topology = walkthrough.topology();
    const std::vector<int> order = tasksInFileOrder(walkthrough);
    std::optional<Costs> costs;
    if (plan.cost == TaskCost::Operations)
        costs.emplace(walkthrough.version(), walkthrough.request().sizes, stop);

    Parallelism found{plan};
    std::vector<std::int64_t> durations(topology.size());
    std::vector<int> levels(topology.size());
    std::map<int, int> widths;
    for (const int position : order) {
        const Cost own = costs ? costs->of(topology.node(position)) : Cost{};
        const auto given =
            plan.cost >= TaskCost::Given ? plan.durations.find(topology.node(position)) : plan.durations.end();
        durations[position] = std::max<std::int64_t>(
            {1, own.multiplyAccumulates, own.activationBytes / 4, given == plan.durations.end() ? 0 : given->second});
        found.work = cappedSum(found.work, durations[position]);
        for (const int parent : topology.parents(position))
            levels[position] = std::max(levels[position], levels[parent]);
        found.widestLevel = std::max(found.widestLevel, ++widths[++levels[position]]);
    }
    found.levels = static_cast<int>(widths.size());

    std::vector<std::int64_t> remaining(topology.size());
    const auto longestOf = [&](std::span<const int> nodes) {
        const auto longest = std::ranges::max_element(nodes, {}, [&](int position) { return remaining[position]; });
        return longest == nodes.end() || remaining[*longest] == 0 ? -1 : *longest;
    };
    for (const int position : std::views::reverse(order)) {
        const int next = longestOf(topology.children(position));
        remaining[position] = cappedSum(durations[position], next < 0 ? 0 : remaining[next]);
    }
    for (int position = longestOf(order); position >= 0; position = longestOf(topology.children(position))) {
        found.criticalLength = std::max(found.criticalLength, remaining[position]);
        found.criticalPath.push_back(topology.node(position));
    }
    if (walkthrough.request().given && !walkthrough.request().measured)
        assignInTurn(topology, walkthrough.order(), durations, plan.workers, found);
    else
        assignWorkers(topology, order, durations, remaining, plan.workers, found);
    const std::set<NodeId> critical(std::from_range, found.criticalPath);
    for (Parallelism::Task& task : found.tasks) {
        task.critical = critical.contains(task.node);
        task.remaining = remaining[topology.position(task.node)];
    }
    countParallelMemory(walkthrough, found);
    return found;
}

std::string describe(const Parallelism& found) {
    if (found.tasks.empty())
        return "No node has run.";
    const WorkerPlan& plan = found.plan;
    if (plan.workers == 1)
        return text("One worker takes {}. Peak memory is {}.", plan.spell(found.finish), humanBytes(found.peakBytes));
    return text(
        "{} take {}, and are idle for {} in all. One worker takes {}, and the critical path {}. Peak memory is {}, "
        "against {} when the order runs on one worker.",
        counted(plan.workers, "worker"), plan.spell(found.finish), plan.spell(found.idle()), plan.spell(found.work),
        plan.spell(found.criticalLength), humanBytes(found.peakBytes), humanBytes(found.peakBytesInTurn));
}

std::string describeFreedom(const Parallelism& found, std::optional<double> validOrders) {
    return text("{}, up to {} wide. {}.", counted(found.levels, "level"), found.widestLevel,
                !validOrders          ? "Too many valid orders to count"
                : *validOrders < 1e15 ? counted(std::llround(*validOrders), "valid order")
                                      : text("About {:.2g} valid orders", *validOrders));
}

} // namespace netwright

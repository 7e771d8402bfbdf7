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

} // namespace

Parallelism analyzeParallelism(const Walkthrough& walkthrough, int workers, TaskCost cost,
                               const std::stop_token& stop) {
    const Topology& topology = walkthrough.topology();
    const Model& model = walkthrough.version()->model;
    std::vector<int> order = fileOrder(topology);
    std::erase_if(order, [&](int position) {
        return !walkthrough.sorting().included[position] ||
               model.dialect->isConstant(model.node(topology.node(position)));
    });
    std::optional<Costs> costs;
    if (cost == TaskCost::Operations)
        costs.emplace(walkthrough.version(), walkthrough.request().sizes, stop);

    Parallelism found;
    std::vector<std::int64_t> durations(topology.size());
    std::vector<int> levels(topology.size());
    std::map<int, int> widths;
    for (const int position : order) {
        const Cost own = costs ? costs->of(topology.node(position)) : Cost{};
        durations[position] = std::max<std::int64_t>({1, own.multiplyAccumulates, own.activationBytes / 4});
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
    assignWorkers(topology, order, durations, remaining, std::max(workers, 1), found);
    const std::set<NodeId> critical(std::from_range, found.criticalPath);
    for (Parallelism::Task& task : found.tasks)
        task.critical = critical.contains(task.node);
    found.validOrders = countOrders(topology, order, stop);
    return found;
}

std::string describe(const Parallelism& parallelism, int workers, TaskCost cost) {
    const auto& [tasks, work, finish, path, length, levels, widest, orders] = parallelism;
    if (tasks.empty())
        return "No node can run.";
    const auto amount = [cost](std::int64_t count) {
        return cost == TaskCost::Unit ? counted(count, "step") : humanCount(count) + " operations";
    };
    const auto speedUp = [&](std::int64_t time) { return static_cast<double>(work) / static_cast<double>(time); };
    return text("{}, up to {} wide. {}: {} in place of {} ({:.3g}×). Critical path: {}, so at best {:.3g}×. {}.",
                counted(levels, "level"), widest, counted(workers, "worker"), amount(finish), amount(work),
                speedUp(finish), amount(length), speedUp(length),
                !orders          ? "Too many valid orders to count"
                : *orders < 1e15 ? counted(std::llround(*orders), "valid order")
                                 : text("About {:.2g} valid orders", *orders));
}

} // namespace netwright

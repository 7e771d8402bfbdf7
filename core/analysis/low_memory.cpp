#include "core/analysis/memory.h"
#include "core/base/error.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace netwright {
namespace {

/// Computes each value only when a result asks for it.
std::vector<int> onDemand(const Topology& topology, std::span<const int> valid) {
    std::vector<bool> feedsAnother(topology.size());
    for (const int position : valid)
        for (const int parent : topology.parents(position))
            feedsAnother[parent] = true;
    std::vector<int> results(valid.begin(), valid.end());
    std::erase_if(results, [&](int position) { return feedsAnother[position]; });
    return postOrder(topology.size(), results, [&](int position) { return topology.parents(position); });
}

/// Follows `guide`, but runs a node as soon as it is ready if it releases at least what it allocates.
std::vector<int> releasingEarly(const Topology& topology, const MemoryModel& memory, std::span<const int> guide) {
    std::vector<int> missing(topology.size(), -1);
    for (const int position : guide)
        missing[position] = static_cast<int>(topology.parents(position).size());
    MemoryModel::Run run(memory);
    std::vector<int> order;
    std::vector<int> candidates;
    const auto take = [&](int position) {
        order.push_back(position);
        missing[position] = -1;
        run.step(position);
        for (const int child : topology.children(position))
            if (missing[child] > 0 && --missing[child] == 0)
                candidates.push_back(child);
    };
    for (const int next : guide) {
        if (missing[next] == 0)
            take(next);
        while (!candidates.empty()) {
            const int position = candidates.back();
            candidates.pop_back();
            if (missing[position] == 0 && run.freedBy(position) >= memory.allocatedBy(position))
                take(position);
        }
    }
    return order;
}

/// The best order of a small graph, by dynamic programming over the sets of finished nodes. Nothing if it has too many.
std::optional<std::vector<int>> bestOrder(const Topology& topology, const MemoryModel& memory,
                                          std::span<const int> nodes) {
    constexpr std::size_t mostStates = 20'000;
    if (topology.size() > 64)
        return std::nullopt;
    struct State {
        MemoryModel::Run run;
        std::vector<int> order;
    };
    const auto bit = [](int position) { return std::uint64_t{1} << position; };
    std::map<std::uint64_t, State> states{{0, {MemoryModel::Run(memory)}}};
    std::size_t explored = 0;
    for (std::size_t step = 0; step < nodes.size(); ++step) {
        std::map<std::uint64_t, State> next;
        for (const auto& [done, state] : states)
            for (const int position : nodes) {
                const auto isDone = [&](int other) { return (done & bit(other)) != 0; };
                if (isDone(position) || !std::ranges::all_of(topology.parents(position), isDone))
                    continue;
                State advanced = state;
                advanced.run.step(position);
                advanced.order.push_back(position);
                const auto [found, isNew] = next.try_emplace(done | bit(position), advanced);
                if (advanced.run.peak() < found->second.run.peak())
                    found->second = std::move(advanced);
                if (isNew && ++explored > mostStates)
                    return std::nullopt;
            }
        states = std::move(next);
    }
    return states.begin()->second.order;
}

} // namespace

std::vector<int> lowMemoryOrder(const Topology& topology, const MemoryModel& memory,
                                std::vector<std::vector<int>> known, const std::stop_token& stop) {
    known.push_back(onDemand(topology, known.front()));
    for (std::size_t guide = 0, guides = known.size(); guide < guides; ++guide) {
        stopIfAsked(stop);
        known.push_back(releasingEarly(topology, memory, known[guide]));
    }
    if (auto best = bestOrder(topology, memory, known.front()))
        known.push_back(std::move(*best));
    return *std::ranges::min_element(known, {}, [&](const std::vector<int>& order) { return memory.peakOf(order); });
}

} // namespace netwright

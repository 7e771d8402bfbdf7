#include "core/analysis/orders.h"

#include "core/graph/dialect.h"

#include <algorithm>
#include <queue>
#include <ranges>

namespace netwright {
namespace {

/// Kahn's algorithm, taking the ready node with the lowest (rank, position).
template <class Rank>
std::vector<int> lowestReadyFirst(const Topology& topology, Rank rank) {
    using Entry = std::pair<std::int64_t, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
    std::vector<std::size_t> missing(topology.size());
    for (int position = 0; position < topology.size(); ++position) {
        missing[position] = topology.parents(position).size();
        if (missing[position] == 0)
            ready.emplace(rank(position), position);
    }
    std::vector<int> order;
    while (!ready.empty()) {
        order.push_back(ready.top().second);
        ready.pop();
        for (const int child : topology.children(order.back()))
            if (--missing[child] == 0)
                ready.emplace(rank(child), child);
    }
    return order;
}

} // namespace

std::vector<int> fileOrder(const Topology& topology) {
    return lowestReadyFirst(topology, [](int) { return 0; });
}

std::vector<int> priorityOrder(const Model& model, const Topology& topology) {
    const std::vector<int> plain =
        lowestReadyFirst(topology, [&](int position) { return model.node(topology.node(position)).priority; });
    std::vector<int> step(topology.size(), topology.size());
    std::vector<bool> constant(topology.size());
    for (const auto [at, position] : std::views::enumerate(plain)) {
        step[position] = static_cast<int>(at);
        constant[position] =
            topology.parents(position).empty() && model.dialect->isConstant(model.node(topology.node(position)));
    }
    // Even keys lie just before a reader's odd one.
    std::vector<int> key(topology.size());
    for (const int position : plain) {
        key[position] = constant[position] ? 2 * topology.size() : 2 * step[position] + 1;
        if (constant[position])
            for (const int reader : topology.children(position))
                key[position] = std::min(key[position], 2 * step[reader]);
    }
    std::vector<int> order = plain;
    std::ranges::stable_sort(order, {}, [&](int position) { return key[position]; });
    return order;
}

std::vector<int> depthFirstOrder(const Model& model, const Topology& topology) {
    const auto comesFromOutside = [&](ValueId id) { return topology.position(model.value(id).producer) < 0; };
    std::vector<int> roots;
    for (int position = 0; position < topology.size(); ++position)
        if (std::ranges::any_of(topology.reads(position), comesFromOutside))
            roots.push_back(position);
    for (int position = 0; position < topology.size(); ++position)
        if (topology.reads(position).empty())
            roots.push_back(position);
    std::vector<int> order =
        postOrder(topology.size(), roots, [&](int position) { return topology.children(position); });
    std::ranges::reverse(order);
    return order;
}

std::vector<int> levelsOf(const Topology& topology, std::span<const int> order) {
    std::vector<int> levels(topology.size());
    for (const int position : order)
        for (const int parent : topology.parents(position))
            levels[position] = std::max(levels[position], levels[parent] + 1);
    return levels;
}

std::vector<int> breadthFirstOrder(const Topology& topology) {
    std::vector<int> order = fileOrder(topology);
    const std::vector<int> levels = levelsOf(topology, order);
    std::ranges::sort(order, {}, [&](int position) { return std::pair(levels[position], position); });
    return order;
}

} // namespace netwright

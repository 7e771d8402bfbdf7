#include "core/analysis/schedule/orders.h"

#include "core/graph/dialect.h"

#include <algorithm>
#include <climits>
#include <queue>
#include <ranges>

namespace netwright {
namespace {

void tell(const SortListener& listener, SortEvent::Kind kind, int position) {
    if (listener)
        listener({kind, position});
}

/// Kahn's algorithm, taking the ready node with the lowest (rank, position).
template <class Rank>
std::vector<int> lowestReadyFirst(const Topology& topology, const SortListener& listener, Rank rank) {
    using Entry = std::pair<std::int64_t, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
    std::vector<std::size_t> missing(topology.size());
    const auto push = [&](int position) {
        ready.emplace(rank(position), position);
        tell(listener, SortEvent::Kind::Push, position);
    };
    for (int position = 0; position < topology.size(); ++position) {
        missing[position] = topology.parents(position).size();
        if (missing[position] == 0)
            push(position);
    }
    std::vector<int> order;
    while (!ready.empty()) {
        order.push_back(ready.top().second);
        ready.pop();
        tell(listener, SortEvent::Kind::Pop, order.back());
        for (const int child : topology.children(order.back())) {
            tell(listener, SortEvent::Kind::Satisfy, child);
            if (--missing[child] == 0)
                push(child);
        }
    }
    return order;
}

} // namespace

std::vector<int> fileOrder(const Topology& topology, const SortListener& listener) {
    return lowestReadyFirst(topology, listener, [](int) { return 0; });
}

std::vector<int> priorityOrder(const Model& model, const Topology& topology, const SortListener& listener) {
    const std::vector<int> plain =
        lowestReadyFirst(topology, {}, [&](int position) { return model.node(topology.node(position)).priority; });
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
    // A constant that is put off stays ready, and its readers wait for it, until it really runs.
    return listener ? closestOrder(topology, order, listener) : order;
}

std::vector<int> depthFirstOrder(const Model& model, const Topology& topology, const SortListener& listener) {
    const auto comesFromOutside = [&](ValueId id) { return topology.position(model.value(id).producer) < 0; };
    std::vector<int> roots;
    for (int position = 0; position < topology.size(); ++position)
        if (std::ranges::any_of(topology.reads(position), comesFromOutside))
            roots.push_back(position);
    for (int position = 0; position < topology.size(); ++position)
        if (topology.reads(position).empty())
            roots.push_back(position);
    std::vector<int> order = postOrder(
        topology.size(), roots,
        [&](int position) {
            tell(listener, SortEvent::Kind::Push, position);
            return topology.children(position);
        },
        [&](int position) { tell(listener, SortEvent::Kind::Pop, position); });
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

std::vector<int> breadthFirstOrder(const Topology& topology, const SortListener& listener) {
    // A node is pushed after all its parents are, so its level is known by then.
    std::vector<int> levels(topology.size());
    return lowestReadyFirst(topology, listener, [&](int position) {
        for (const int parent : topology.parents(position))
            levels[position] = std::max(levels[position], levels[parent] + 1);
        return levels[position];
    });
}

std::vector<int> closestOrder(const Topology& topology, std::span<const int> wish, const SortListener& listener) {
    std::vector<int> ranks(topology.size(), INT_MAX);
    for (int rank = 0; const int position : wish)
        ranks[position] = rank++;
    for (const int position : fileOrder(topology) | std::views::reverse)
        if (const std::span<const int> readers = topology.children(position);
            ranks[position] == INT_MAX && !readers.empty())
            ranks[position] =
                std::ranges::min(readers | std::views::transform([&](int reader) { return ranks[reader]; }));
    return lowestReadyFirst(topology, listener, [&](int position) { return ranks[position]; });
}

std::vector<std::size_t> narrowCuts(const Topology& topology, std::span<const int> order) {
    const int count = static_cast<int>(order.size());
    std::vector<int> steps(topology.size(), -1);
    for (int step = 0; const int position : order)
        steps[position] = step++;
    // A node is a neck if all before it have a reader no later than it, and all after it a parent no earlier.
    std::vector<int> earliestOfRest(count + 1, count);
    for (int step = count - 1; step >= 0; --step) {
        int lastParent = -1;
        for (const int parent : topology.parents(order[step]))
            lastParent = std::max(lastParent, steps[parent]);
        earliestOfRest[step] = std::min(earliestOfRest[step + 1], lastParent);
    }
    std::vector<std::size_t> cuts{0};
    for (int step = 0, latest = 0; step < count; ++step) {
        if (latest <= step && earliestOfRest[step + 1] >= step)
            cuts.insert(cuts.end(), {static_cast<std::size_t>(step), static_cast<std::size_t>(step) + 1});
        int firstReader = count;
        for (const int child : topology.children(order[step]))
            firstReader = std::min(firstReader, steps[child] < 0 ? count : steps[child]);
        latest = std::max(latest, firstReader);
    }
    cuts.push_back(order.size());
    cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
    return cuts;
}

} // namespace netwright

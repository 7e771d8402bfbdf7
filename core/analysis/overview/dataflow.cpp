#include "core/analysis/overview/dataflow.h"

#include <numeric>
#include <ranges>

namespace netwright {
namespace {

/// A value with more readers is shared, as the features of a DenseNet are. Only its nearest reader holds a block
/// together.
constexpr std::size_t mostReadersInABlock = 5;

std::vector<int> topologicalOrder(const Topology& topology) {
    const auto positions = std::views::iota(0, topology.size());
    const auto followsParents = [&](int position) {
        return topology.parents(position).empty() || topology.parents(position).back() < position;
    };
    if (std::ranges::all_of(positions, followsParents))
        return {std::from_range, positions};
    return postOrder(topology.size(), positions, [&](int position) { return topology.parents(position); });
}

} // namespace

Dataflow::Dataflow(const Version& version, GraphId graph, const GroupingIndex& traits)
    : m_topology(version.model, graph, traits), m_order(topologicalOrder(m_topology)), m_scopes(1) {
    for (int scope = 1; scope < traits.scopeCount(); ++scope)
        m_scopes.push_back({traits.scope(scope).parent, m_scopes[traits.scope(scope).parent].depth + 1});
    assignRoles(version, traits);
    makeSteps(version, traits);
    measurePaths();
    if (!keepsModulesTogether())
        orderDepthFirst();
}

void Dataflow::link(std::vector<std::pair<int, int>> childAndParent) {
    if (!std::ranges::is_sorted(childAndParent, {}, &std::pair<int, int>::first))
        std::ranges::stable_sort(childAndParent, {}, &std::pair<int, int>::first);
    m_parents = Adjacency(m_steps.size(), childAndParent);
    for (auto& [child, parent] : childAndParent)
        std::swap(child, parent);
    m_children = Adjacency(m_steps.size(), childAndParent);
}

void Dataflow::measurePaths() {
    for (int index = 0; index < size(); ++index) {
        Step& step = m_steps[index];
        // Where branches meet, their resolutions agree. One that saw fewer strides may have come by a shortcut that
        // was not understood, so the deepest is believed.
        int deepest = -1;
        for (const int parent : parents(index))
            if (deepest < 0 || m_steps[parent].layersAbove > m_steps[deepest].layersAbove)
                deepest = parent;
        step.layersAbove = (deepest < 0 ? 0 : m_steps[deepest].layersAbove) + (isLayer(step.operation) ? 1 : 0);
        step.level = (deepest < 0 ? 0 : m_steps[deepest].level) + step.halvings;
        const auto isShallower = [&](int parent) { return m_steps[parent].layersAbove < step.layersAbove; };
        step.closesShortcut =
            step.operation == Operation::Add && step.operands > 1 &&
            (std::ssize(parents(index)) < step.operands || std::ranges::any_of(parents(index), isShallower));
    }
}

bool Dataflow::keepsModulesTogether() const {
    // A file in the order of its source code enters each module once, or twice if it is shared.
    std::vector<bool> entered(m_scopes.size());
    int named = 0;
    int firstEntries = 0;
    int returns = 0;
    int previous = 0;
    for (const Step& step : m_steps) {
        if (step.scope == 0)
            continue;
        ++named;
        const int common = commonScope(previous, step.scope);
        for (int scope = step.scope; scope != common; scope = m_scopes[scope].parent) {
            ++(entered[scope] ? returns : firstEntries);
            entered[scope] = true;
        }
        previous = step.scope;
    }
    return named * 2 > size() && returns * 8 <= firstEntries;
}

void Dataflow::orderDepthFirst() {
    std::vector<int> depths(m_steps.size());
    std::vector<std::pair<int, int>> deepestFirst;
    std::vector<int> results;
    for (int step = 0; step < size(); ++step) {
        std::vector<int> sorted(std::from_range, parents(step));
        std::ranges::stable_sort(sorted, std::greater(), [&](int parent) { return depths[parent]; });
        depths[step] = sorted.empty() ? 1 : depths[sorted.front()] + 1;
        for (const int parent : sorted)
            deepestFirst.emplace_back(step, parent);
        if (children(step).empty())
            results.push_back(step);
    }
    std::ranges::stable_sort(results, std::greater(), [&](int step) { return depths[step]; });
    const Adjacency next(m_steps.size(), deepestFirst);
    const std::vector<int> order = postOrder(size(), results, [&](int step) { return next[step]; });

    SortKeys keys(m_steps.size());
    for (int place = 0; const int step : order)
        keys[step] = place++;
    // A by-product with no layers of its own, such as a cache, stays with the step that it comes from.
    std::vector<bool> leadsToLayer(m_steps.size());
    for (int step = size() - 1; step >= 0; --step)
        leadsToLayer[step] = isLayer(m_steps[step].operation) || std::ranges::any_of(children(step), [&](int child) {
                                 return static_cast<bool>(leadsToLayer[child]);
                             });
    const int mainEnd = results.empty() ? 0 : keys[results.front()];
    for (int step = 0; step < size(); ++step)
        if (keys[step] > mainEnd && !leadsToLayer[step] && !parents(step).empty())
            keys[step] = keys[std::ranges::max(parents(step), {}, [&](int parent) { return keys[parent]; })];
    sortBy(keys);
}

void Dataflow::sortBy(const SortKeys& keys) {
    if (std::ranges::is_sorted(keys))
        return;
    std::vector<int> order(std::from_range, std::views::iota(0, size()));
    std::ranges::stable_sort(order, {}, [&](int step) { return keys[step]; });
    std::vector<int> placeOf(order.size());
    std::vector<Step> steps;
    steps.reserve(order.size());
    for (const int step : order) {
        placeOf[step] = static_cast<int>(steps.size());
        steps.push_back(m_steps[step]);
    }
    std::vector<std::pair<int, int>> edges;
    for (const int step : order)
        for (const int parent : parents(step))
            edges.emplace_back(placeOf[step], placeOf[parent]);
    m_steps = std::move(steps);
    link(std::move(edges));
    for (int& step : m_stepAt)
        step = step < 0 ? step : placeOf[step];
}

int Dataflow::commonScope(int a, int b) const {
    while (a != b) {
        int& deeper = a > b ? a : b;
        deeper = m_scopes[deeper].parent;
    }
    return a;
}

void Dataflow::adoptStrays() {
    // Exporters and edits leave some nodes unnamed, which would split the module that they lie in.
    int previous = -1;
    for (int step = 0; step < size(); ++step) {
        if (m_steps[step].scope == 0)
            continue;
        if (previous >= 0)
            for (int stray = previous + 1; stray < step; ++stray)
                m_steps[stray].scope = commonScope(m_steps[previous].scope, m_steps[step].scope);
        previous = step;
    }
}

bool Dataflow::startsChannelShuffle(int step) const {
    using enum Operation;
    constexpr std::array shuffle{Concat, Reshape, Transpose, Reshape};
    return step + std::ssize(shuffle) <= size() &&
           std::ranges::equal(steps(step, step + 4), shuffle, {}, &Step::operation);
}

void Dataflow::priceCuts() {
    std::vector<int> changes(m_steps.size() + 1);
    for (int step = 0; step < size(); ++step) {
        const auto readers = children(step);
        int last = step;
        bool isJoined = false;
        for (const int reader : readers) {
            const bool gathers = m_steps[reader].operation == Operation::Concat;
            const bool isShared = readers.size() > mostReadersInABlock && !m_steps[reader].idiom &&
                                  m_steps[reader].operation != Operation::Add;
            if (m_steps[reader].section == m_steps[step].section && (last == step || !isShared) &&
                !(gathers && isJoined))
                last = std::max(last, reader);
            isJoined = isJoined || gathers;
        }
        ++changes[step + 1];
        --changes[last + 1];
        if (startsChannelShuffle(step)) {
            ++changes[step + 1];
            --changes[step + 4];
        }
    }
    for (int step = 0, cost = 0; step < size(); ++step) {
        cost += changes[step];
        m_steps[step].cutCost = std::max(cost, 1);
    }
}

void Dataflow::settle() {
    adoptStrays();
    priceCuts();
    std::vector<int> owners = m_stepAt;
    m_firstNodes.assign(m_steps.size() + 1, 0);
    for (const int position : m_order | std::views::reverse) {
        int& owner = owners[position];
        if (owner < 0) {
            owner = size() - 1;
            for (const int child : m_topology.children(position))
                owner = owners[child] < 0 ? owner : std::min(owner, owners[child]);
        }
        ++m_firstNodes[owner + 1];
        m_steps[owner].nodes += m_folded[position] ? 0 : 1;
    }
    std::partial_sum(m_firstNodes.begin(), m_firstNodes.end(), m_firstNodes.begin());
    m_nodes.resize(m_order.size());
    std::vector<int> next = m_firstNodes;
    for (const int position : m_order)
        m_nodes[next[owners[position]]++] = m_topology.node(position);
}

std::span<const NodeId> Dataflow::nodesOf(int begin, int end) const {
    return std::span(m_nodes).subspan(m_firstNodes[begin], m_firstNodes[end] - m_firstNodes[begin]);
}

} // namespace netwright

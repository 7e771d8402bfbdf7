#include "core/analysis/topology.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

template <class Next>
std::vector<bool> markReachable(int size, std::span<const int> starts, Next next) {
    std::vector<bool> marked(size);
    for (const int position : postOrder(size, starts, next))
        marked[position] = true;
    return marked;
}

} // namespace

Topology::Topology(const Model& model, GraphId graph) : m_graph(graph), m_nodes(model.graph(graph).nodes) {
    if (!m_nodes.empty()) {
        const auto [lowest, highest] = std::ranges::minmax(m_nodes);
        m_lowestId = lowest.index;
        m_positions.assign(highest.index - lowest.index + 1, -1);
    }
    for (int at = 0; at < size(); ++at)
        m_positions[node(at).index - m_lowestId] = at;

    std::vector<std::pair<int, int>> edges;
    std::vector<int> above;
    m_readStarts.push_back(0);
    for (int at = 0; at < size(); ++at) {
        above.clear();
        for (const ValueId read : readsOf(model, node(at))) {
            m_reads.push_back(read);
            if (const int parent = position(model.value(read).producer); parent >= 0)
                above.push_back(parent);
        }
        m_readStarts.push_back(m_reads.size());
        std::ranges::sort(above);
        above.erase(std::ranges::unique(above).begin(), above.end());
        for (const int parent : above)
            edges.emplace_back(at, parent);
    }
    m_parents = Adjacency(m_nodes.size(), edges);
    for (auto& [child, parent] : edges)
        std::swap(child, parent);
    m_children = Adjacency(m_nodes.size(), edges);
}

std::vector<NodeId> Topology::nodes(std::span<const int> positions) const {
    std::vector<NodeId> ids;
    ids.reserve(positions.size());
    for (const int at : positions)
        ids.push_back(node(at));
    return ids;
}

int Topology::position(NodeId id) const {
    return id && id.index >= m_lowestId && id.index - m_lowestId < m_positions.size()
               ? m_positions[id.index - m_lowestId]
               : -1;
}

std::span<const ValueId> Topology::reads(int position) const {
    return std::span(m_reads).subspan(m_readStarts[position], m_readStarts[position + 1] - m_readStarts[position]);
}

std::vector<std::vector<int>> findCycles(const Topology& topology) {
    // Kosaraju: nodes in falling order of finishing time each collect their component among their ancestors.
    const std::vector<int> finished = postOrder(topology.size(), std::views::iota(0, topology.size()),
                                                [&](int position) { return topology.children(position); });
    std::vector<std::vector<int>> cycles;
    std::vector<bool> taken(topology.size());
    std::vector<int> component;
    for (const int root : std::views::reverse(finished)) {
        if (taken[root])
            continue;
        taken[root] = true;
        component.assign(1, root);
        for (std::size_t i = 0; i < component.size(); ++i)
            for (const int parent : topology.parents(component[i]))
                if (!taken[parent]) {
                    taken[parent] = true;
                    component.push_back(parent);
                }
        if (component.size() > 1 || std::ranges::binary_search(topology.parents(root), root)) {
            std::ranges::sort(component);
            cycles.push_back(component);
        }
    }
    return cycles;
}

std::vector<bool> markAncestors(const Topology& topology, std::span<const int> starts) {
    return markReachable(topology.size(), starts, [&](int position) { return topology.parents(position); });
}

std::vector<bool> markDescendants(const Topology& topology, std::span<const int> starts) {
    return markReachable(topology.size(), starts, [&](int position) { return topology.children(position); });
}

} // namespace netwright

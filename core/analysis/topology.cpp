#include "core/analysis/topology.h"

#include "core/analysis/groups/grouping_index.h"

#include <algorithm>
#include <ranges>
#include <utility>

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

template <class ProducersOf>
void Topology::link(ProducersOf producersOf) {
    if (!m_nodes.empty()) {
        const auto [lowest, highest] = std::ranges::minmax(m_nodes);
        m_lowestId = lowest.index;
        m_positions.assign(highest.index - lowest.index + 1, -1);
    }
    for (int at = 0; at < size(); ++at)
        m_positions[node(at).index - m_lowestId] = at;

    std::vector<std::pair<int, int>> edges;
    std::vector<int> above;
    edges.reserve(2 * m_nodes.size());
    for (int at = 0; at < size(); ++at) {
        above.clear();
        producersOf(at, [&](NodeId producer) {
            if (const int parent = position(producer); parent >= 0)
                above.push_back(parent);
        });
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

Topology::Topology(const Model& model, GraphId graph)
    : m_graph(graph), m_nodes(model.graph(graph).nodes), m_readStarts{0} {
    link([&](int at, const auto& take) {
        forEachRead(model, model.node(node(at)), [&](ValueId read) {
            m_reads.push_back(read);
            take(model.value(read).producer);
        });
        const auto own =
            std::ranges::subrange(m_reads.begin() + static_cast<std::ptrdiff_t>(m_readStarts.back()), m_reads.end());
        std::ranges::sort(own);
        m_reads.erase(std::ranges::unique(own).begin(), m_reads.end());
        m_readStarts.push_back(m_reads.size());
    });
}

Topology::Topology(const Model& model, GraphId graph, const GroupingIndex& traits)
    : m_graph(graph), m_nodes(model.graph(graph).nodes) {
    link([&](int at, const auto& take) {
        for (const GroupingIndex::Source& source : traits.sourcesOf(node(at)))
            take(source.producer);
    });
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

bool isInOrder(const Model& model, GraphId graph) {
    const std::vector<NodeId>& nodes = model.graph(graph).nodes;
    if (nodes.empty())
        return true;
    const auto [lowest, highest] = std::ranges::minmax(nodes);
    std::vector<char> pending(highest.index - lowest.index + 1);
    for (const NodeId node : nodes)
        pending[node.index - lowest.index] = 1;
    bool inOrder = true;
    for (const NodeId node : nodes) {
        forEachRead(model, model.node(node), [&](ValueId read) {
            const NodeId producer = model.value(read).producer;
            inOrder &= producer < lowest || producer > highest || pending[producer.index - lowest.index] == 0;
        });
        pending[node.index - lowest.index] = 0;
    }
    return inOrder;
}

bool keepsOrder(const Model& model, const Model& before, const Difference& difference) {
    std::vector<int> positions(std::max(model.nodeCapacity(), before.nodeCapacity()), -1);
    for (const GraphId graph : model.allGraphs())
        for (int position = 0; const NodeId node : model.graph(graph).nodes)
            positions[node.index] = position++;
    bool kept = true;
    for (const GraphId graph : before.allGraphs())
        for (int last = -1; const NodeId node : before.graph(graph).nodes)
            if (positions[node.index] >= 0)
                kept &= std::exchange(last, positions[node.index]) < positions[node.index];

    const auto check = [&](ValueId read, NodeId reader) {
        const NodeId producer = model.value(read).producer;
        if (const NodeId holder = producer ? holderIn(model, model.node(producer).graph, reader) : NodeId{})
            kept &= positions[producer.index] < positions[holder.index];
    };
    for (const NodeId id : difference.nodes)
        if (const Node* node = model.find(id))
            forEachRead(model, *node, [&](ValueId read) { check(read, id); });
    for (const ValueId id : difference.values)
        if (const Value* value = model.find(id)) {
            for (const Use use : value->uses)
                check(id, use.node);
            for (const GraphId graph : value->outputOf)
                check(id, model.graph(graph).owner);
        }
    return kept;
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

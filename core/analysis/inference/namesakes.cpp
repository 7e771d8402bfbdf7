#include "core/analysis/inference/namesakes.h"

#include <unordered_map>

namespace netwright {
namespace {

class NamesakeSearch {
public:
    explicit NamesakeSearch(const Model& model) : m_model(model), m_hasPassed(model.nodeCapacity()) {}

    void search(GraphId id) {
        const Graph& graph = m_model.graph(id);
        const auto hasBodies = [this](NodeId node) { return !bodiesOf(m_model.node(node)).empty(); };
        const bool isOuter = std::ranges::any_of(graph.nodes, hasBodies);
        if (!isOuter && !graph.parent)
            return;
        std::vector<ValueId> values = fedInputs(m_model, id);
        values.append_range(graph.weights);
        for (const NodeId node : graph.nodes)
            values.append_range(m_model.node(node).outputs);
        std::erase(values, ValueId{});
        for (const ValueId value : values)
            for (auto [outer, end] = m_outer.equal_range(m_model.value(value).name); outer != end; ++outer) {
                const NodeId producer = m_model.value(outer->second).producer;
                found.push_back({value, outer->second, !producer || m_hasPassed[producer.index]});
            }
        if (!isOuter)
            return;
        for (const ValueId value : values)
            m_outer.emplace(m_model.value(value).name, value);
        for (const NodeId node : graph.nodes) {
            for (const GraphId body : bodiesOf(m_model.node(node)))
                search(body);
            m_hasPassed[node.index] = true;
        }
        for (const ValueId value : graph.parent ? std::span(values) : std::span<ValueId>()) {
            const auto [first, end] = m_outer.equal_range(m_model.value(value).name);
            m_outer.erase(std::find_if(first, end, [value](const auto& entry) { return entry.second == value; }));
        }
        if (!graph.parent)
            m_outer.clear();
    }

    std::vector<Namesake> found;

private:
    const Model& m_model;
    std::vector<bool> m_hasPassed;
    std::unordered_multimap<std::string_view, ValueId> m_outer;
};

} // namespace

std::vector<Namesake> findNamesakes(const Model& model) {
    const std::vector<GraphId> graphs = model.allGraphs();
    if (graphs.size() <= 1 + model.functions.size())
        return {};
    NamesakeSearch search(model);
    for (const GraphId graph : graphs)
        if (!model.graph(graph).parent)
            search.search(graph);
    return std::move(search.found);
}

} // namespace netwright

#include "core/analysis/diff/inner_pairs.h"

#include <ranges>

namespace netwright {
namespace {

class InnerPairing {
public:
    InnerPairing(const Model& first, const Model& second, const Pairs<Value>& values)
        : m_first(first), m_second(second), m_firstFunctions(first.functionsByOperator()),
          m_secondFunctions(second.functionsByOperator()), m_pairs{values} {}

    DeepPairs run() {
        descend(m_first.root);
        return std::move(m_pairs);
    }

private:
    void descend(GraphId graph) {
        for (const NodeId id : m_first.graph(graph).nodes)
            for (const ValueId output : m_first.node(id).outputs)
                if (const Value* partner = m_second.find(m_pairs.values.secondOf(output)); partner && partner->producer)
                    pairHolders(id, partner->producer);
    }

    void pairHolders(NodeId oneId, NodeId otherId) {
        const Node& one = m_first.node(oneId);
        const Node& other = m_second.node(otherId);
        if (m_firstFunctions.contains(one.op) && m_secondFunctions.contains(other.op)) {
            if (m_pairs.holders.add(oneId, otherId))
                pairGraphs(m_firstFunctions.at(one.op), m_secondFunctions.at(other.op));
        } else if (one.op == other.op && !bodiesOf(one).empty() && m_pairs.holders.add(oneId, otherId)) {
            for (const Attribute& attribute : one.attributes)
                if (const Attribute* namesake = findAttribute(other.attributes, attribute.name))
                    for (const auto [a, b] :
                         std::views::zip(itemsOf<GraphId>(attribute.value), itemsOf<GraphId>(namesake->value)))
                        pairGraphs(a, b);
        }
    }

    void pairGraphs(GraphId oneId, GraphId otherId) {
        if (!m_pairs.graphs.add(oneId, otherId))
            return;
        const Graph& one = m_first.graph(oneId);
        const Graph& other = m_second.graph(otherId);
        const auto pairOutputs = [this](NodeId a, NodeId b) {
            for (const auto [x, y] : std::views::zip(m_first.node(a).outputs, m_second.node(b).outputs))
                m_pairs.values.add(x, y);
        };
        const auto isAlike = [this](NodeId a, NodeId b) { return m_first.node(a).op == m_second.node(b).op; };
        if (std::ranges::equal(one.nodes, other.nodes, isAlike)) {
            for (const auto [a, b] : std::views::zip(one.nodes, other.nodes))
                pairOutputs(a, b);
        } else {
            const auto nameIn = [](const Model& model) {
                return [&model](NodeId id) {
                    const std::vector<ValueId>& outputs = model.node(id).outputs;
                    return outputs.empty() || !outputs.front() ? "" : model.value(outputs.front()).name;
                };
            };
            pairByKey<Node>(one.nodes, other.nodes, nameIn(m_first), nameIn(m_second), pairOutputs);
        }
        for (const auto& [a, b] : std::views::zip(one.outputs, other.outputs))
            if (m_first.value(a.value).graph == oneId && m_second.value(b.value).graph == otherId)
                m_pairs.values.add(a.value, b.value);
        descend(oneId);
    }

    const Model& m_first;
    const Model& m_second;
    std::map<Operator, GraphId> m_firstFunctions;
    std::map<Operator, GraphId> m_secondFunctions;
    DeepPairs m_pairs;
};

} // namespace

DeepPairs pairInside(const Model& first, const Model& second, const Pairs<Value>& values) {
    return InnerPairing(first, second, values).run();
}

void addInnerPairs(Diff& diff, const Model& first, const Model& second) {
    diff.values = pairInside(first, second, diff.values).values;
    for (const ValueId value : first.allValues())
        if (const ValueId partner = diff.values.secondOf(value); partner && first.value(value).graph != first.root)
            diff.nodes.add(first.value(value).producer, second.value(partner).producer);
}

} // namespace netwright

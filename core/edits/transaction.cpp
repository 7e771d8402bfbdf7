#include "core/edits/transaction.h"

#include "core/analysis/orders.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright {
namespace {

std::vector<ValueId> definedIn(const Model& model, GraphId id) {
    const Graph& graph = model.graph(id);
    std::vector<ValueId> values = fedInputs(model, id);
    values.append_range(graph.weights);
    for (const NodeId node : graph.nodes)
        values.append_range(model.node(node).outputs);
    std::erase(values, ValueId{});
    return values;
}

/// A file may use a name in a body and again outside it. After a move or a rewiring, the file's readers would then
/// get the wrong one of the two, so the body's gives way.
void renameShadows(Transaction& transaction, GraphId id, std::unordered_multiset<std::string>& outerNames) {
    Model& model = transaction.model();
    std::vector<GraphId> bodies;
    for (const NodeId node : model.graph(id).nodes)
        bodies.append_range(bodiesOf(model.node(node)));
    if (bodies.empty() && outerNames.empty())
        return;
    const std::vector<ValueId> values = definedIn(model, id);
    for (const ValueId value : values)
        if (outerNames.contains(model.value(value).name))
            model.rename(value, transaction.freshValueName(model.value(value).name));
    for (const ValueId value : values)
        outerNames.insert(model.value(value).name);
    for (const GraphId body : bodies)
        renameShadows(transaction, body, outerNames);
    for (const ValueId value : values)
        outerNames.erase(outerNames.find(model.value(value).name));
}

void listWeightsAsInputs(Model& model, GraphId graph) {
    std::vector<Port> inputs = model.graph(graph).inputs;
    for (const ValueId weight : std::vector(model.graph(graph).weights))
        if (!model.value(weight).isInput) {
            model.retype(weight, model.value(weight).weight->type());
            inputs.push_back({weight});
        }
    if (inputs.size() != model.graph(graph).inputs.size())
        model.setInputs(graph, std::move(inputs));
}

} // namespace

Transaction::Transaction(VersionPtr base, std::stop_token stop)
    : m_base(std::move(base)), m_stop(std::move(stop)), m_model(m_base->model) {}

std::string Transaction::freshValueName(const std::string& wanted) {
    if (!m_valueNames) {
        m_valueNames.emplace();
        for (const ValueId id : m_model.allValues())
            m_valueNames->reserve(m_model.value(id).name);
    }
    return m_valueNames->fresh(wanted);
}

std::string Transaction::freshNodeName(const std::string& wanted) {
    if (!m_nodeNames) {
        m_nodeNames.emplace();
        for (const NodeId id : m_model.allNodes())
            m_nodeNames->reserve(m_model.node(id).name);
    }
    return m_nodeNames->fresh(wanted);
}

void Transaction::placeAt(NodeId added, NodeId anchor, bool after) {
    if (m_base->model.find(anchor) && m_base->model.node(anchor).graph == m_model.node(added).graph)
        m_placements[added] = {anchor, after};
}

void Transaction::applyPlacements() {
    std::set<GraphId> graphs;
    for (const auto& [node, place] : m_placements)
        if (m_model.find(node))
            graphs.insert(m_model.node(node).graph);
    Addresses earlier(m_base->model);
    for (const GraphId graph : graphs) {
        std::vector<std::pair<std::size_t, NodeId>> keyed;
        for (const NodeId node : m_model.graph(graph).nodes) {
            const auto placed = m_placements.find(node);
            keyed.emplace_back(placed != m_placements.end()
                                   ? 3 * earlier.positionOf(placed->second.first) + (placed->second.second ? 2 : 0)
                               : m_base->model.find(node) ? 3 * earlier.positionOf(node) + 1
                                                          : SIZE_MAX,
                               node);
        }
        std::ranges::stable_sort(keyed, {}, [](const auto& entry) { return entry.first; });
        m_model.editGraph(graph).nodes.assign_range(keyed | std::views::values);
    }
    m_placements.clear();
}

void Transaction::tidy() {
    applyPlacements();
    m_model.removeLooseValues();
    for (const GraphId graph : m_model.allGraphs()) {
        if (!m_model.graph(graph).parent) {
            std::unordered_multiset<std::string> outerNames;
            renameShadows(*this, graph, outerNames);
        }
        if (m_model.dialect->listsWeightsAsInputs(m_model.formatVersion))
            listWeightsAsInputs(m_model, graph);
        const Topology topology(m_model, graph);
        // A graph with a cycle has no valid order, and keeps the one that it has.
        if (const std::vector<int> order = fileOrder(topology);
            std::ssize(order) == topology.size() && !std::ranges::is_sorted(order))
            m_model.editGraph(graph).nodes = topology.nodes(order);
    }
    m_valueNames.reset();
    m_nodeNames.reset();
}

void Transaction::settle() {
    tidy();
    m_base = makeVersion(m_model, m_stop);
}

VersionPtr Transaction::commit() {
    tidy();
    Analysis analysis = reanalyze(m_model, m_base->model, m_base->analysis, m_stop);
    return std::make_shared<const Version>(std::move(m_model), std::move(analysis));
}

} // namespace netwright

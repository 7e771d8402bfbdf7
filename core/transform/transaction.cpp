#include "core/transform/transaction.h"

#include "core/analysis/schedule/orders.h"
#include "core/graph/abilities.h"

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

Transaction::Transaction(VersionPtr base, std::stop_token stop, const Runtime* runtime)
    : m_base(std::move(base)), m_stop(std::move(stop)), m_runtime(runtime), m_model(m_base->model) {}

const Runtime& Transaction::runtime() const {
    if (!m_runtime)
        refuse("This edit has to run the model, and no runtime was given.");
    return *m_runtime;
}

template <class Element>
std::string Transaction::NameSource::fresh(const Model& model, std::size_t capacity, const std::string& wanted) {
    constexpr int mostScans = 8;
    if (scans <= mostScans) {
        const std::string_view start = scans++ < mostScans ? std::string_view(wanted) : "";
        for (Id<Element> id{0}; id.index < capacity; ++id.index)
            if (const Element* element = model.find(id); element && element->name.starts_with(start))
                names.reserve(element->name);
    }
    return names.fresh(wanted);
}

std::string Transaction::freshValueName(const std::string& wanted) {
    return m_valueNames.fresh<Value>(m_model, m_model.valueCapacity(), wanted);
}

std::string Transaction::freshNodeName(const std::string& wanted) {
    return m_nodeNames.fresh<Node>(m_model, m_model.nodeCapacity(), wanted);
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
    if (graphs.empty())
        return m_placements.clear();
    // Three places for each node of the base: before it, its own, and after it.
    std::vector<std::size_t> places(m_model.nodeCapacity(), SIZE_MAX);
    for (const GraphId graph : graphs)
        for (std::size_t position = 0; const NodeId node : m_base->model.graph(graph).nodes)
            places[node.index] = 3 * position++ + 1;
    for (const auto& [node, place] : m_placements)
        places[node.index] = place.second ? places[place.first.index] + 1 : places[place.first.index] - 1;
    for (const GraphId graph : graphs)
        std::ranges::stable_sort(m_model.editGraph(graph).nodes, {}, [&](NodeId node) { return places[node.index]; });
    m_placements.clear();
}

void Transaction::tidy() {
    applyPlacements();
    m_model.dialect->mend(m_base->model, m_model);
    const std::vector<GraphId> graphs = m_model.allGraphs();
    const Difference difference = m_model.differenceFrom(m_base->model);
    const bool ordered =
        std::ranges::none_of(m_base->analysis.problems, isAboutOrder) && keepsOrder(m_model, m_base->model, difference);
    // A graph that is gone may leave values behind that no edit touched.
    m_model.removeLooseValues(graphs == m_base->model.allGraphs() ? difference.values : m_model.allValues());
    const bool hasBodies = graphs.size() > 1 + m_model.functions.size();
    for (const GraphId graph : graphs) {
        if (hasBodies && !m_model.graph(graph).parent) {
            std::unordered_multiset<std::string> outerNames;
            renameShadows(*this, graph, outerNames);
        }
        if (listsWeightsAsInputs(m_model))
            listWeightsAsInputs(m_model, graph);
        if (ordered || isInOrder(m_model, graph))
            continue;
        const Topology topology(m_model, graph);
        // A graph with a cycle has no valid order, and keeps the one that it has.
        if (const std::vector<int> order = fileOrder(topology); std::ssize(order) == topology.size())
            m_model.editGraph(graph).nodes = topology.nodes(order);
    }
    m_valueNames = {};
    m_nodeNames = {};
}

void Transaction::settle() {
    tidy();
    m_base = makeVersion(m_model, m_stop);
}

void Transaction::advance() {
    m_base = commit();
    m_model = m_base->model;
}

VersionPtr Transaction::commit() {
    tidy();
    Analysis analysis = reanalyze(m_model, m_base->model, m_base->analysis, m_stop);
    return std::make_shared<const Version>(std::move(m_model), std::move(analysis));
}

} // namespace netwright

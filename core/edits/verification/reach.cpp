#include "core/edits/verification/reach.h"

#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

bool haveSameVersions(const Opsets& source, const Opsets& result) {
    // A domain that is new comes with a new node, and one that is gone had none left.
    return std::ranges::all_of(result, [&](const Opset& opset) {
        return versionOf(source, opset.domain).value_or(opset.version) == versionOf(result, opset.domain);
    });
}

} // namespace

std::map<GraphId, std::vector<NodeId>> callersByGraph(const Model& model) {
    const std::map<Operator, GraphId> functions = model.functionsByOperator();
    std::map<GraphId, std::vector<NodeId>> callers;
    for (const GraphId graph : model.allGraphs())
        if (const NodeId owner = model.graph(graph).owner)
            callers[graph].push_back(owner);
    for (const NodeId node : functions.empty() ? std::vector<NodeId>() : model.allNodes())
        if (const auto called = functions.find(model.node(node).op); called != functions.end())
            callers[called->second].push_back(node);
    return callers;
}

std::vector<bool> markDownstream(const Model& model, std::vector<ValueId> starts) {
    std::vector<bool> marked(model.valueCapacity());
    while (!starts.empty()) {
        const ValueId value = starts.back();
        starts.pop_back();
        if (!value || marked[value.index])
            continue;
        marked[value.index] = true;
        for (const Use use : model.value(value).uses)
            if (const NodeId holder = holderIn(model, model.root, use.node))
                starts.append_range(model.node(holder).outputs);
    }
    return marked;
}

EditReach::EditReach(const Model& source, const Model& result) : m_source(source), m_result(result) {
    const Difference difference = result.differenceFrom(source);
    const bool movesOpsets = std::ranges::any_of(result.allGraphs(), [&](GraphId graph) {
        return source.find(graph) && !haveSameVersions(source.opsetsFor(graph), result.opsetsFor(graph));
    });
    for (const NodeId node : movesOpsets ? result.allNodes() : difference.nodes)
        if (result.find(node) && isChanged(node))
            m_nodes.insert(node);
    std::vector<ValueId> starts;
    for (const ValueId value : difference.values)
        if (result.find(value) && hasOtherData(value)) {
            m_nodes.insert_range(result.value(value).uses | std::views::transform(&Use::node));
            m_graphs.insert_range(result.value(value).outputOf);
            starts.push_back(value);
        }
    for (const NodeId node : m_nodes)
        m_graphs.insert(result.node(node).graph);
    for (const GraphId graph : result.allGraphs())
        if (graph != result.root && hasOtherPorts(graph))
            m_graphs.insert(graph);
    markHolders();
    m_hasNewOutput =
        m_graphs.erase(result.root) > 0 ||
        std::ranges::any_of(valuesOf(result.graph(result.root).outputs), [&](ValueId output) {
            return !source.find(output) || !std::ranges::contains(source.value(output).outputOf, source.root);
        });

    for (const NodeId node : m_holders)
        if (result.node(node).graph == result.root)
            starts.append_range(result.node(node).outputs);
    m_affected = markDownstream(result, std::move(starts));
    const auto isDeclaredOtherwise = [&](ValueId id) {
        const Value* now = result.find(id);
        const Value* was = source.find(id);
        return now && !m_affected[id.index] && (!was || was->declared != now->declared || was->isInput != now->isInput);
    };
    m_touchesWhole = movesOpsets || source.formatVersion != result.formatVersion ||
                     std::ranges::any_of(difference.values, isDeclaredOtherwise);
}

bool EditReach::isChanged(NodeId id) const {
    const Node& now = m_result.node(id);
    const Node* was = m_source.find(id);
    if (!was || was->op != now.op || was->inputs != now.inputs || was->outputs != now.outputs ||
        was->attributes != now.attributes || was->graph != now.graph)
        return true;
    const Dialect& dialect = *m_result.dialect;
    return dialect.schema(now.op, m_result.opsetsFor(now.graph)) !=
           dialect.schema(now.op, m_source.opsetsFor(now.graph));
}

bool EditReach::hasOtherData(ValueId id) const {
    const Value* was = m_source.find(id);
    return m_result.value(id).weight && (!was || was->weight != m_result.value(id).weight);
}

bool EditReach::hasOtherPorts(GraphId id) const {
    const Graph& now = m_result.graph(id);
    const Graph* was = m_source.find(id);
    if (!was || fedInputs(m_source, id) != fedInputs(m_result, id) || valuesOf(was->outputs) != valuesOf(now.outputs))
        return true;
    // A runtime's own operator, such as BeamSearch, may know the inputs and outputs of its subgraph by name.
    const auto isRenamed = [&](const Port& port) {
        return !m_source.find(port.value) || m_source.value(port.value).name != m_result.value(port.value).name;
    };
    return now.owner && !m_result.node(now.owner).op.domain.empty() &&
           (std::ranges::any_of(now.inputs, isRenamed) || std::ranges::any_of(now.outputs, isRenamed));
}

void EditReach::markHolders() {
    m_holders = m_nodes;
    std::vector<GraphId> pending(std::from_range, m_graphs);
    std::erase(pending, m_result.root);
    auto callers = pending.empty() ? std::map<GraphId, std::vector<NodeId>>() : callersByGraph(m_result);
    while (!pending.empty()) {
        const GraphId graph = pending.back();
        pending.pop_back();
        for (const NodeId caller : std::exchange(callers[graph], {})) {
            m_holders.insert(caller);
            pending.push_back(m_result.node(caller).graph);
        }
    }
}

} // namespace netwright

#include "core/graph/model.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace netwright {
namespace {

template <class T>
void sortUnique(std::vector<T>& items) {
    std::ranges::sort(items);
    items.erase(std::ranges::unique(items).begin(), items.end());
}

} // namespace

Difference Model::differenceFrom(const Model& other) const {
    return {m_nodes.idsDifferingFrom(other.m_nodes), m_values.idsDifferingFrom(other.m_values)};
}

bool Model::encloses(GraphId outer, GraphId inner) const {
    while (inner && inner != outer)
        inner = graph(inner).parent;
    return static_cast<bool>(inner);
}

GraphId Model::outermost(GraphId graph) const {
    while (const GraphId parent = m_graphs.at(graph).parent)
        graph = parent;
    return graph;
}

const Opsets& Model::opsetsFor(GraphId graph) const {
    const std::optional<Function>& function = m_graphs.at(outermost(graph)).function;
    return function ? function->opsets : opsets;
}

std::map<Operator, GraphId> Model::functionsByOperator() const {
    std::map<Operator, GraphId> found;
    for (const GraphId id : functions)
        found.emplace(graph(id).function->op, id);
    return found;
}

GraphId Model::addGraph(Graph graph) {
    return m_graphs.add(std::move(graph));
}

void Model::removeGraph(GraphId id) {
    const Graph contents = graph(id);
    setOutputs(id, {});
    setInputs(id, {});
    removeNodes(contents.nodes);
    removeWeights(contents.weights);
    std::erase(functions, id);
    m_graphs.remove(id);
}

ValueId Model::addValue(GraphId graph, std::string name) {
    return m_values.add({.name = std::move(name), .graph = graph});
}

void Model::rename(ValueId id, std::string name) {
    m_values.edit(id).name = std::move(name);
}

void Model::declare(ValueId id, Type type) {
    m_values.edit(id).declared = std::move(type);
}

void Model::retype(ValueId id, Type type) {
    declare(id, withoutMadeUpSizes(std::move(type)));
    m_values.edit(id).retyped = true;
}

void Model::addWeight(ValueId id, TensorPtr tensor) {
    m_values.edit(id).weight = std::move(tensor);
    m_graphs.edit(value(id).graph).weights.push_back(id);
}

void Model::replaceWeight(ValueId id, TensorPtr tensor) {
    if (value(id).declared.known())
        retype(id, tensor->type());
    m_values.edit(id).weight = std::move(tensor);
}

void Model::removeWeights(std::span<const ValueId> ids) {
    const std::unordered_set<ValueId> removed(ids.begin(), ids.end());
    std::vector<GraphId> holders;
    for (const ValueId id : ids) {
        Value& edited = m_values.edit(id);
        edited.weight = nullptr;
        edited.isInput = false;
        holders.push_back(edited.graph);
    }
    sortUnique(holders);
    for (const GraphId holder : holders) {
        Graph& edited = m_graphs.edit(holder);
        std::erase_if(edited.weights, [&](ValueId id) { return removed.contains(id); });
        std::erase_if(edited.inputs, [&](const Port& port) { return removed.contains(port.value); });
    }
}

void Model::removeLooseValues() {
    removeLooseValues(allValues());
}

void Model::removeLooseValues(std::span<const ValueId> among) {
    std::unordered_set<ValueId> mentioned;
    for (const GraphId id : allGraphs())
        for (const Annotation& annotation : graph(id).annotations)
            mentioned.insert(annotation.mentions.begin(), annotation.mentions.end());
    for (const ValueId id : among)
        if (const Value* found = find(id);
            found && !found->isDefined() && !found->isRead() && !(mentioned.contains(id) && find(found->graph)))
            m_values.remove(id);
}

void Model::setInputs(GraphId graph, std::vector<Port> ports) {
    for (const Port& port : m_graphs.at(graph).inputs)
        m_values.edit(port.value).isInput = false;
    for (const Port& port : ports)
        m_values.edit(port.value).isInput = true;
    m_graphs.edit(graph).inputs = std::move(ports);
}

void Model::setOutputs(GraphId graph, std::vector<Port> ports) {
    for (const Port& port : m_graphs.at(graph).outputs)
        std::erase(m_values.edit(port.value).outputOf, graph);
    for (const Port& port : ports)
        m_values.edit(port.value).outputOf.push_back(graph);
    m_graphs.edit(graph).outputs = std::move(ports);
}

void Model::removeOutputs(GraphId graph, std::span<const ValueId> values) {
    for (const ValueId value : values)
        std::erase(m_values.edit(value).outputOf, graph);
    std::vector<ValueId> sorted(std::from_range, values);
    sortUnique(sorted);
    std::erase_if(m_graphs.edit(graph).outputs,
                  [&](const Port& port) { return std::ranges::binary_search(sorted, port.value); });
}

void Model::addOutput(GraphId graph, Port port) {
    m_values.edit(port.value).outputOf.push_back(graph);
    m_graphs.edit(graph).outputs.push_back(std::move(port));
}

void Model::setOutput(GraphId graph, std::size_t slot, ValueId value) {
    const ValueId old = std::exchange(m_graphs.edit(graph).outputs.at(slot).value, value);
    std::vector<GraphId>& holders = m_values.edit(old).outputOf;
    holders.erase(std::ranges::find(holders, graph));
    m_values.edit(value).outputOf.push_back(graph);
}

NodeId Model::addNode(Node node) {
    const GraphId holder = node.graph;
    const NodeId id = m_nodes.add(std::move(node));
    m_graphs.edit(holder).nodes.push_back(id);
    link(id);
    for (const ValueId output : m_nodes.at(id).outputs)
        if (output)
            m_values.edit(output).producer = id;
    for (const GraphId body : bodiesOf(m_nodes.at(id)))
        m_graphs.edit(body).owner = id;
    return id;
}

void Model::link(NodeId id) {
    int slot = 0;
    for (const ValueId input : node(id).inputs) {
        if (input)
            m_values.edit(input).uses.push_back({id, slot});
        ++slot;
    }
}

void Model::removeNodes(std::span<const NodeId> ids) {
    // Each list of uses and of nodes is filtered once, however many of its entries go.
    std::vector<ValueId> read;
    std::vector<GraphId> holders;
    const std::vector<NodeId> removed(ids.begin(), ids.end());
    for (const NodeId id : removed) {
        if (!find(id))
            continue;
        for (const GraphId body : bodiesOf(node(id)))
            removeGraph(body);
        const Node& doomed = node(id);
        read.append_range(doomed.inputs);
        holders.push_back(doomed.graph);
        for (const ValueId output : doomed.outputs)
            if (output)
                m_values.edit(output).producer = {};
        m_nodes.remove(id);
    }
    sortUnique(read);
    for (const ValueId id : read)
        if (id)
            std::erase_if(m_values.edit(id).uses, [&](Use use) { return !find(use.node); });
    sortUnique(holders);
    for (const GraphId holder : holders) {
        if (!find(holder))
            continue;
        std::vector<NodeId>& nodes = m_graphs.edit(holder).nodes;
        if (removed.size() > 1)
            std::erase_if(nodes, [&](NodeId id) { return !find(id); });
        else if (const auto place = std::ranges::find(nodes, removed.front()); place != nodes.end())
            nodes.erase(place);
    }
}

void Model::rename(NodeId id, std::string name) {
    m_nodes.edit(id).name = std::move(name);
}

void Model::setPriority(NodeId id, std::int64_t priority) {
    m_nodes.edit(id).priority = priority;
}

void Model::setOperator(NodeId id, Operator op, std::vector<Attribute> attributes) {
    const std::vector<GraphId> earlier = bodiesOf(node(id));
    Node& edited = m_nodes.edit(id);
    edited.op = std::move(op);
    edited.attributes = std::move(attributes);
    const std::vector<GraphId> kept = bodiesOf(edited);
    for (const GraphId body : kept)
        m_graphs.edit(body).owner = id;
    for (const GraphId body : earlier)
        if (!std::ranges::contains(kept, body))
            removeGraph(body);
}

void Model::setInputs(NodeId id, std::vector<ValueId> inputs) {
    for (const ValueId input : node(id).inputs)
        if (input)
            std::erase_if(m_values.edit(input).uses, [id](Use use) { return use.node == id; });
    m_nodes.edit(id).inputs = std::move(inputs);
    link(id);
}

void Model::setOutputs(NodeId id, std::vector<ValueId> outputs) {
    for (const ValueId output : node(id).outputs)
        if (output)
            m_values.edit(output).producer = {};
    for (const ValueId output : outputs)
        if (output)
            m_values.edit(output).producer = id;
    m_nodes.edit(id).outputs = std::move(outputs);
}

void Model::moveUses(ValueId from, ValueId to, const std::function<bool(Use)>& chosen) {
    for (const Use use : std::exchange(m_values.edit(from).uses, {})) {
        const ValueId target = !chosen || chosen(use) ? to : from;
        m_values.edit(target).uses.push_back(use);
        if (target != from)
            m_nodes.edit(use.node).inputs[static_cast<std::size_t>(use.slot)] = target;
    }
}

void addSources(Model& model, const FileStamps& files) {
    if (files.empty())
        return;
    Origin origin = *model.origin;
    origin.others.append_range(files);
    model.origin = std::make_shared<const Origin>(std::move(origin));
}

std::vector<GraphId> bodiesOf(const Node& node) {
    std::vector<GraphId> bodies;
    for (const Attribute& attribute : node.attributes)
        bodies.append_range(itemsOf<GraphId>(attribute.value));
    return bodies;
}

std::vector<GraphId> innerGraphsOf(const Model& model, const Node& node) {
    std::vector<GraphId> graphs = bodiesOf(node);
    const auto isCalled = [&](GraphId function) { return model.graph(function).function->op == node.op; };
    if (const auto called = std::ranges::find_if(model.functions, isCalled); called != model.functions.end())
        graphs.push_back(*called);
    return graphs;
}

std::vector<ValueId> valuesOf(std::span<const Port> ports) {
    std::vector<ValueId> values;
    for (const Port& port : ports)
        values.push_back(port.value);
    return values;
}

std::vector<ValueId> fedInputs(const Model& model, GraphId graph) {
    std::vector<ValueId> inputs = valuesOf(model.graph(graph).inputs);
    std::erase_if(inputs, [&](ValueId id) { return model.value(id).weight != nullptr; });
    return inputs;
}

std::vector<ValueId> capturesOf(const Model& model, GraphId body) {
    std::vector<ValueId> captures = valuesOf(model.graph(body).outputs);
    for (const NodeId node : model.graph(body).nodes)
        captures.append_range(readsOf(model, node));
    std::erase_if(captures, [&](ValueId id) { return model.value(id).graph == body; });
    sortUnique(captures);
    return captures;
}

std::vector<ValueId> readsOf(const Model& model, NodeId node) {
    std::vector<ValueId> reads;
    reads.reserve(model.node(node).inputs.size());
    forEachRead(model, model.node(node), [&](ValueId read) { reads.push_back(read); });
    sortUnique(reads);
    return reads;
}

NodeId holderIn(const Model& model, GraphId graph, NodeId inner) {
    while (inner && model.node(inner).graph != graph)
        inner = model.graph(model.node(inner).graph).owner;
    return inner;
}

std::optional<std::int64_t> versionOf(const Opsets& opsets, std::string_view domain) {
    std::optional<std::int64_t> highest;
    for (const Opset& opset : opsets)
        if (opset.domain == domain)
            highest = std::max(opset.version, highest.value_or(opset.version));
    return highest;
}

void setVersion(Opsets& opsets, const std::string& domain, std::int64_t version) {
    if (!versionOf(opsets, domain))
        opsets.push_back({domain});
    for (Opset& opset : opsets)
        if (opset.domain == domain)
            opset.version = version;
}

} // namespace netwright

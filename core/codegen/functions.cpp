// Each call of a function is expanded, because its code depends on the call's attributes and types. Calls that come out
// the same share a class again afterwards.

#include "core/analysis/inference/expansion.h"
#include "core/base/error.h"
#include "core/codegen/source.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace netwright::codegen {
namespace {

class Expansion {
public:
    Expansion(Source& source, NodeId call, GraphId function)
        : m_source(source), m_model(source.version.model), m_call(m_model.node(call)), m_note(source.noteOf(call)),
          m_function(m_model.graph(function)) {}

    /// The call must be gone by now. Returns the nodes that take its place.
    std::vector<NodeId> run() {
        m_note.path.push_back(static_cast<int>(m_source.parts.size()));
        m_source.parts.push_back({m_note.scope.empty() ? m_call.name : m_note.scope.back(), m_call.op.type,
                                  std::hash<std::string>()(m_call.op.qualified())});
        for (const Opset& opset : m_function.function->opsets)
            if (!versionOf(m_model.opsets, opset.domain))
                m_model.opsets.push_back(opset);
        for (const auto& [slot, port] : std::views::enumerate(m_function.inputs))
            m_copies[port.value] = slot < std::ssize(m_call.inputs) ? m_call.inputs[slot] : ValueId{};
        std::vector<NodeId> nodes = copyNodes(m_function, m_call.graph);
        for (const auto& [port, output] : std::views::zip(m_function.outputs, m_call.outputs))
            if (output)
                nodes.push_back(m_source.add({.op = {"Identity"},
                                              .inputs = {copyOf(port.value, m_call.graph)},
                                              .outputs = {output},
                                              .graph = m_call.graph},
                                             m_note));
        return nodes;
    }

private:
    ValueId copyOf(ValueId value, GraphId into) {
        if (value && !m_copies.contains(value))
            m_copies[value] = m_model.addValue(into, std::string(m_model.value(value).name));
        return value ? m_copies.at(value) : value;
    }

    std::vector<NodeId> copyNodes(const Graph& graph, GraphId into) {
        for (const ValueId weight : graph.weights)
            m_model.addWeight(copyOf(weight, into), TensorPtr(m_model.value(weight).weight));
        std::vector<NodeId> nodes;
        for (const NodeId id : graph.nodes) {
            Node node = m_model.node(id);
            node.graph = into;
            node.attributes = bound(node.attributes, m_call.attributes, m_function.function->parameters);
            for (Attribute& attribute : node.attributes) {
                if (!attribute.reference.empty() || kindOf(attribute.value) == AttributeKind::Graphs)
                    refuse("The model cannot be written as PyTorch: {} takes a graph as its attribute '{}'.",
                           m_call.op.type, attribute.name);
                if (auto* body = std::get_if<GraphId>(&attribute.value))
                    *body = copyBody(Graph(m_model.graph(*body)), into);
            }
            for (std::vector<ValueId>* side : {&node.inputs, &node.outputs})
                for (ValueId& value : *side)
                    value = copyOf(value, into);
            Source::Note note = m_source.noteOf(id);
            note.path = m_note.path;
            note.device = note.device.empty() ? m_note.device : note.device;
            nodes.push_back(m_source.add(std::move(node), std::move(note)));
        }
        return nodes;
    }

    GraphId copyBody(const Graph& body, GraphId parent) {
        const GraphId copy = m_model.addGraph({.name = body.name, .parent = parent});
        const auto portsFor = [&](std::vector<Port> ports) {
            for (Port& port : ports) {
                const Type stated = m_model.value(port.value).declared;
                m_model.declare(port.value = copyOf(port.value, copy), stated);
            }
            return ports;
        };
        m_model.setInputs(copy, portsFor(body.inputs));
        copyNodes(body, copy);
        m_model.setOutputs(copy, portsFor(body.outputs));
        return copy;
    }

    Source& m_source;
    Model& m_model;
    Node m_call;
    Source::Note m_note;
    Graph m_function;
    std::unordered_map<ValueId, ValueId> m_copies;
};

} // namespace

void expandFunctions(Source& source, const std::stop_token& stop) {
    Model& model = source.version.model;
    const std::map<Operator, GraphId> functions = model.functionsByOperator();
    bool expanded = !functions.empty();
    checkExpansion(model);
    while (std::exchange(expanded, false))
        for (const GraphId graph : model.allGraphs()) {
            if (!model.find(graph) || model.outermost(graph) != model.root)
                continue;
            const std::vector<NodeId> before = model.graph(graph).nodes;
            std::map<NodeId, Expansion> calls;
            for (const NodeId id : before)
                if (const auto called = functions.find(model.node(id).op); called != functions.end())
                    calls.try_emplace(id, source, id, called->second);
            model.removeNodes(std::vector(std::from_range, calls | std::views::keys));
            std::vector<NodeId> order;
            for (const NodeId id : before) {
                stopIfAsked(stop);
                calls.contains(id) ? order.append_range(calls.at(id).run()) : order.push_back(id);
            }
            model.editGraph(graph).nodes = std::move(order);
            expanded |= !calls.empty();
        }
    for (const GraphId function : std::vector(model.functions))
        model.removeGraph(function);
}

} // namespace netwright::codegen

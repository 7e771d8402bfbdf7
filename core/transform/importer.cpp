#include "core/transform/importer.h"

#include "core/base/error.h"
#include "core/graph/abilities.h"

#include "core/graph/dialect.h"
#include <set>

namespace netwright {

bool Importer::keepsNames(GraphId from) const {
    return !m_prefix || (!m_prefixesFunctions && m_source.graph(m_source.outermost(from)).function);
}

ValueId Importer::valueFor(ValueId theirs, GraphId into) {
    if (m_source.dialect != m_model.dialect)
        refuse("Nodes of {} cannot go into a model of {}. Convert both to ONNX first.", m_source.dialect->name(),
               m_model.dialect->name());
    if (!theirs)
        return {};
    const auto [found, isNew] = m_values.try_emplace(theirs);
    if (isNew) {
        const Value& value = m_source.value(theirs);
        found->second = m_model.addValue(into, keepsNames(value.graph) || isKnownByName(m_source, theirs)
                                                   ? value.name
                                                   : m_transaction.freshValueName(*m_prefix + value.name));
        value.retyped ? m_model.retype(found->second, value.declared) : m_model.declare(found->second, value.declared);
        m_model.setRecord(found->second, value.record);
    }
    return found->second;
}

std::vector<Port> Importer::copyOf(std::vector<Port> theirs) const {
    for (Port& port : theirs)
        port.value = copyOf(port.value);
    return theirs;
}

void Importer::copyFunctions() {
    std::set<Operator> taken;
    for (const GraphId function : m_model.functions)
        taken.insert(m_model.graph(function).function->op);
    const auto own = m_source.functionsByOperator();
    for (const auto& [op, function] : own) {
        Operator renamed = op;
        for (int number = 2; (renamed != op && own.contains(renamed)) || !taken.insert(renamed).second; ++number)
            renamed.type = op.type + "_" + std::to_string(number);
        m_renamedFunctions.emplace(op, renamed);
    }
    for (const GraphId function : m_source.functions) {
        const GraphId copy = copyGraph(function, {});
        Operator& op = m_model.editGraph(copy).function->op;
        op = m_renamedFunctions.at(op);
        m_model.functions.push_back(copy);
    }
}

GraphId Importer::copyGraph(GraphId from, GraphId parent) {
    const Graph& graph = m_source.graph(from);
    const GraphId copy =
        m_model.addGraph({.name = graph.name, .parent = parent, .function = graph.function, .record = graph.record});
    copyContents(from, copy);
    m_model.setInputs(copy, copyOf(graph.inputs));
    m_model.setOutputs(copy, copyOf(graph.outputs));
    return copy;
}

std::vector<NodeId> Importer::copyContents(GraphId from, GraphId into, const std::function<void(Node&)>& adjust) {
    const Graph& graph = m_source.graph(from);
    // All of this graph's values come first, so that they get the plainest names and bodies find them.
    for (const Port& port : graph.inputs)
        valueFor(port.value, into);
    for (const Port& port : graph.outputs)
        valueFor(port.value, into);
    for (const NodeId node : graph.nodes)
        for (const auto* side : {&m_source.node(node).inputs, &m_source.node(node).outputs})
            for (const ValueId value : *side)
                valueFor(value, into);

    std::vector<NodeId> added;
    for (const ValueId weight : graph.weights) {
        const ValueId copy = valueFor(weight, into);
        if (m_model.value(copy).isDefined())
            continue;
        if (!m_model.graph(into).function &&
            (into == m_model.root || !m_model.graph(into).owner || !listsWeightsAsInputs(m_model))) {
            m_model.addWeight(copy, m_source.value(weight).weight);
            continue;
        }
        Node constant = constantNodeFor(m_model, m_source.value(weight).weight);
        constant.outputs = {copy};
        constant.graph = into;
        added.push_back(m_model.addNode(std::move(constant)));
    }

    for (const NodeId id : graph.nodes) {
        Node node = m_source.node(id);
        node.graph = into;
        if (!node.name.empty() && !keepsNames(from))
            node.name = m_transaction.freshNodeName(*m_prefix + node.name);
        if (const auto renamed = m_renamedFunctions.find(node.op); renamed != m_renamedFunctions.end())
            node.op = renamed->second;
        for (auto* side : {&node.inputs, &node.outputs})
            for (ValueId& value : *side)
                value = valueFor(value, into);
        for (Attribute& attribute : node.attributes) {
            if (auto* body = std::get_if<GraphId>(&attribute.value))
                *body = copyGraph(*body, into);
            else if (auto* bodies = std::get_if<std::vector<GraphId>>(&attribute.value))
                for (GraphId& each : *bodies)
                    each = copyGraph(each, into);
        }
        if (adjust)
            adjust(node);
        added.push_back(m_model.addNode(std::move(node)));
    }

    for (const Port& note : graph.typeNotes)
        if (m_values.contains(note.value))
            m_model.editGraph(into).typeNotes.push_back({copyOf(note.value), note.record});
    for (Annotation annotation : graph.annotations) {
        if (!m_values.contains(annotation.subject))
            continue;
        annotation.subject = copyOf(annotation.subject);
        for (ValueId& mention : annotation.mentions)
            mention = m_source.find(mention) ? valueFor(mention, into) : ValueId{};
        m_model.editGraph(into).annotations.push_back(std::move(annotation));
    }
    return added;
}

} // namespace netwright

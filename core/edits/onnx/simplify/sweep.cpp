#include "core/edits/onnx/simplify/sweep.h"
#include "core/edits/prune.h"
#include "core/graph/abilities.h"
#include "core/graph/onnx/operands.h"
#include "core/graph/tensor_data.h"
#include "core/transform/surgery.h"
#include <ranges>

namespace netwright::simplification {
namespace {

template <class Number>
Number singleOf(const Node& node, std::string_view attribute, Number fallback) {
    const Attribute* given = findAttribute(node.attributes, attribute);
    const Number* number = given ? std::get_if<Number>(&given->value) : &fallback;
    return (number ? std::optional(*number) : std::nullopt).value();
}

} // namespace

bool isOneOf(const Node& node, std::initializer_list<std::string_view> types) {
    return std::ranges::contains(types, std::string_view(node.op.type));
}

std::int64_t integerOf(const Node& node, std::string_view attribute, std::int64_t fallback) {
    return singleOf(node, attribute, fallback);
}

double realOf(const Node& node, std::string_view attribute, double fallback) {
    return singleOf(node, attribute, fallback);
}

Sweep::Sweep(Transaction& transaction, std::span<const NodeId> selection, bool sparesUnused)
    : m_transaction(transaction), m_model(transaction.model()), m_functions(m_model.functionsByOperator()),
      m_pinned(valuesKeptUnread(m_model)), m_nodeBytes(bytesOfNodes()) {
    for (const GraphId graph : m_model.allGraphs())
        for (const Annotation& annotation : m_model.graph(graph).annotations)
            m_pinned.insert(annotation.subject);
    const std::unordered_set<NodeId> selected(std::from_range, selection);
    const auto isUnread = [this](ValueId value) { return !value || !m_model.value(value).isRead(); };
    for (const NodeId id : m_model.allNodes()) {
        NodeId holder = id;
        while (holder && !selected.contains(holder))
            holder = m_model.graph(m_model.node(holder).graph).owner;
        if (!holder && !selected.empty())
            m_unselected.insert(id);
        if ((sparesUnused || m_unselected.contains(id)) && std::ranges::all_of(m_model.node(id).outputs, isUnread))
            m_sparedValues.append_range(m_model.node(id).outputs);
    }
    if (!sparesUnused && selected.empty())
        return;
    m_sparedFunctions = m_model.functions;
    for (const GraphId graph : m_model.allGraphs())
        std::ranges::copy_if(m_model.graph(graph).weights, std::back_inserter(m_sparedValues), isUnread);
}

void Sweep::inferAgain() {
    m_certain.emplace(m_model, m_transaction.stop());
    m_isAsInferred = true;
}

void Sweep::listNodes(GraphId graph, std::vector<NodeId>& order) const {
    for (const NodeId id : m_model.graph(graph).nodes) {
        for (const GraphId body : bodiesOf(m_model.node(id)))
            listNodes(body, order);
        if (mayChange(id))
            order.push_back(id);
    }
}

std::vector<NodeId> Sweep::nodes() const {
    std::vector<NodeId> order;
    listNodes(m_model.root, order);
    for (const GraphId function : m_model.functions)
        listNodes(function, order);
    return order;
}

void Sweep::forEach(std::initializer_list<std::string_view> types, const Rule& rule) {
    const auto isRead = [this](ValueId value) { return value && m_model.value(value).isRead(); };
    for (const NodeId id : nodes()) {
        stopIfAsked(m_transaction.stop());
        if (const Node& node = m_model.node(id);
            (types.size() == 0 || isOneOf(node, types)) && std::ranges::any_of(node.outputs, isRead))
            onnx_format::attempt([&] { rule(id, Node(node)); });
    }
}

bool Sweep::mayChange(NodeId id) const {
    const Node& node = m_model.node(id);
    const auto isReference = [](const Attribute& attribute) { return !attribute.reference.empty(); };
    // An opset that is newer than ours may give an operator another meaning.
    return node.op.domain.empty() && !m_functions.contains(node.op) && !m_unselected.contains(id) &&
           opsetOf(node) <= newestVersionIn(m_model, "") && std::ranges::none_of(node.attributes, isReference) &&
           std::ranges::none_of(node.outputs, [this](ValueId value) { return isPinned(value); });
}

std::int64_t Sweep::opsetOf(const Node& node) const {
    return versionOf(m_model.opsetsFor(node.graph), "").value_or(INT64_MAX);
}

Type Sweep::typeOf(ValueId value) const {
    const TensorPtr tensor = constantOf(value);
    return tensor ? tensor->type() : factOf(value).type;
}

TensorPtr Sweep::constantOf(ValueId id) const {
    const Value* value = m_model.find(id);
    if (!value || isPinned(id) || (value->isInput && value->graph != m_model.root))
        return nullptr;
    const TensorPtr tensor = netwright::constantOf(m_model, id);
    return tensor && !tensor->isSparse() && tensor->fault.empty() ? tensor : nullptr;
}

std::vector<double> Sweep::numbersOf(ValueId value) const {
    constexpr std::int64_t mostRead = 1 << 28;
    const TensorPtr tensor = constantOf(value);
    return (tensor ? tensor->numbers(mostRead) : std::nullopt).value();
}

Formulas Sweep::elementsOf(ValueId value) const {
    Fact fact = factOf(value);
    if (const TensorPtr tensor = constantOf(value); tensor && tensor->elementCount() <= onnx_format::mostFollowed)
        fact = {tensor->type(), tensor->packed()};
    const std::array<const Fact*, 1> facts{&fact};
    const Node none;
    return onnx_format::Operands({none, {}, m_model.opsets, facts}).wholes(0);
}

Integers Sweep::listOf(const Node& node, std::string_view attribute, std::size_t slot) const {
    if (const Attribute* given = findAttribute(node.attributes, attribute))
        return {std::from_range, itemsOf<std::int64_t>(given->value)};
    return slot < node.inputs.size() && node.inputs[slot] ? onnx_format::numbersOf(elementsOf(node.inputs[slot]))
                                                          : Integers();
}

bool Sweep::hasOneReader(ValueId value) const {
    return m_model.value(value).uses.size() == 1 && m_model.value(value).outputOf.empty() && !isPinned(value);
}

NodeId Sweep::producerOf(const Node& reader, std::size_t slot, std::initializer_list<std::string_view> types) const {
    const Value* value = slot < reader.inputs.size() ? m_model.find(reader.inputs[slot]) : nullptr;
    const Node* node = value ? m_model.find(value->producer) : nullptr;
    const bool fits = node && node->graph == reader.graph && isOneOf(*node, types) && !node->inputs.empty() &&
                      node->inputs.front() && node->outputs.front() == reader.inputs[slot];
    return fits && mayChange(value->producer) ? value->producer : NodeId{};
}

void Sweep::detach(ValueId value) {
    const NodeId producer = m_model.value(value).producer;
    std::vector<ValueId> outputs = m_model.node(producer).outputs;
    const bool isNeeded = outputs.size() > 1;
    // An operator such as Split tells by its outputs what to do, so it keeps one in that place.
    std::ranges::replace(outputs, value,
                         isNeeded
                             ? m_model.addValue(m_model.value(value).graph,
                                                m_transaction.freshValueName(m_model.value(value).name + "_unused"))
                             : ValueId{});
    m_model.setOutputs(producer, std::move(outputs));
}

void Sweep::forward(ValueId from, ValueId to) {
    const Value target = m_model.value(to);
    if (const Value& old = m_model.value(from); !old.outputOf.empty() && target.producer && target.graph == old.graph &&
                                                target.outputOf.empty() && !isPinned(to) &&
                                                !m_unselected.contains(target.producer)) {
        detach(from);
        std::vector<ValueId> outputs = m_model.node(target.producer).outputs;
        std::ranges::replace(outputs, to, from);
        m_model.setOutputs(target.producer, std::move(outputs));
        m_successors[to] = from;
        std::swap(from, to);
    } else if (old.uses.empty()) {
        return;
    }
    m_model.moveUses(from, to);
    noteChange();
}

ValueId Sweep::current(ValueId value) const {
    while (m_successors.contains(value))
        value = m_successors.at(value);
    return value;
}

void Sweep::define(ValueId value, TensorPtr tensor) {
    const GraphId graph = m_model.value(value).graph;
    noteChange();
    if (!m_model.graph(m_model.outermost(graph)).function && m_model.value(value).outputOf.empty() &&
        (graph == m_model.root || !listsWeightsAsInputs(m_model)))
        return m_model.addWeight(value, std::move(tensor));
    Node constant = constantNodeFor(m_model, std::move(tensor));
    constant.outputs = {value};
    constant.graph = graph;
    m_newConstants.insert(m_model.addNode(std::move(constant)));
}

void Sweep::store(ValueId value, TensorPtr tensor) {
    detach(value);
    define(value, std::move(tensor));
}

ValueId Sweep::addConstant(const Node& reader, std::string_view purpose, TensorPtr tensor) {
    const std::string name = text("{}_{}", reader.name.empty() ? reader.op.type : reader.name, purpose);
    const ValueId value = m_model.addValue(reader.graph, m_transaction.freshValueName(name));
    define(value, std::move(tensor));
    return value;
}

ValueId Sweep::addList(const Node& reader, std::string_view purpose, const Integers& numbers) {
    return addConstant(reader, purpose, makeTensor({std::ssize(numbers)}, numbers));
}

void Sweep::rewrite(NodeId id, const std::string& type, std::vector<ValueId> inputs,
                    std::vector<Attribute> attributes) {
    // Exporters name a node after its operator.
    if (const Node& node = m_model.node(id); node.op.type != type && node.name.contains(node.op.type)) {
        std::string name = node.name;
        name.replace(name.rfind(node.op.type), node.op.type.size(), type);
        m_model.rename(id, m_transaction.freshNodeName(name));
    }
    m_model.setOperator(id, {type}, std::move(attributes));
    m_model.setInputs(id, std::move(inputs));
    noteChange();
}

void Sweep::setInput(NodeId node, std::size_t slot, ValueId value) {
    std::vector<ValueId> inputs = m_model.node(node).inputs;
    inputs.resize(std::max(inputs.size(), slot + 1));
    inputs[slot] = value;
    m_model.setInputs(node, std::move(inputs));
    noteChange();
}

ValueId Sweep::renewOutput(NodeId node) {
    const Value& old = m_model.value(m_model.node(node).outputs.front());
    const ValueId renewed = m_model.addValue(old.graph, m_transaction.freshValueName(old.name));
    m_model.setOutputs(node, {renewed});
    return renewed;
}

void Sweep::takeOver(NodeId node, ValueId value) {
    detach(value);
    m_model.setOutputs(node, {value});
    noteChange();
}

std::int64_t Sweep::bytesOfNodes() const {
    std::size_t bytes = 0;
    for (const NodeId id : m_model.allNodes()) {
        const Node& node = m_model.node(id);
        bytes += node.name.size() + node.op.type.size() + 8 * (node.attributes.size() + 1);
        for (const auto* side : {&node.inputs, &node.outputs})
            for (const ValueId value : *side)
                bytes += value ? m_model.value(value).name.size() + 2 : 2;
    }
    return static_cast<std::int64_t>(bytes);
}

bool Sweep::finishPass() {
    if (std::exchange(m_changes, 0) == 0)
        return false;
    m_isAsInferred = false;
    for (const GraphId graph : m_newConstants.empty() ? std::vector<GraphId>() : m_model.allGraphs())
        std::ranges::stable_partition(m_model.editGraph(graph).nodes,
                                      [this](NodeId node) { return m_newConstants.contains(node); });
    m_newConstants.clear();
    dropUnneeded(m_model, m_sparedValues, m_sparedFunctions);
    m_model.removeLooseValues();
    const std::int64_t bytes = bytesOfNodes();
    savedBytes += std::exchange(m_nodeBytes, bytes) - bytes;
    return true;
}

} // namespace netwright::simplification

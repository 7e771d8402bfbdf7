#include "core/transform/node_builder.h"
#include "core/base/error.h"
#include "core/graph/abilities.h"
#include "core/graph/onnx/operands.h"
#include "core/graph/tensor_data.h"
#include "core/transform/stored.h"
#include <ranges>

namespace netwright {
namespace {

const Schema::Slot* slotOf(const Schema* schema, std::size_t slot) {
    if (!schema || schema->inputs.empty())
        return nullptr;
    return slot < schema->inputs.size()     ? &schema->inputs[slot]
           : schema->inputs.back().variadic ? &schema->inputs.back()
                                            : nullptr;
}

/// One number there can only mean a list of one.
bool takesList(std::string_view slot) {
    constexpr auto names = std::to_array<std::string_view>(
        {"K", "axes", "ends", "repeats", "scales", "shape", "sizes", "starts", "steps"});
    return std::ranges::contains(names, slot);
}

TensorPtr tensorOfLiteral(const AttributeValue& literal, ElementType element, bool isList) {
    const auto integers = itemsOf<std::int64_t>(literal);
    std::vector<double> numbers(integers.begin(), integers.end());
    numbers.append_range(itemsOf<double>(literal));
    for (const std::string& word : itemsOf<std::string>(literal)) {
        if (!nonFiniteNamed(word))
            refuse("'{}' is not a number.", word);
        numbers.push_back(*nonFiniteNamed(word));
    }
    std::vector<std::int64_t> sizes;
    if (isList || kindOf(literal) >= AttributeKind::Integers)
        sizes.push_back(std::ssize(numbers));
    // Doubles cannot hold every int64.
    return element == ElementType::Int64 && !integers.empty() ? makeTensor(sizes, integers)
                                                              : makeTensor(element, sizes, numbers);
}

} // namespace

NodeBuilder::NodeBuilder(Transaction& transaction, GraphId graph, std::string stem)
    : m_transaction(transaction), m_model(transaction.model()), m_graph(graph), m_stem(std::move(stem)) {}

const Fact& NodeBuilder::factOf(ValueId value) const {
    const auto own = m_facts.find(value);
    return own == m_facts.end() ? m_transaction.base().analysis.factOf(value) : own->second;
}

void NodeBuilder::infer(NodeId id) {
    const Node& node = m_model.node(id);
    std::vector<const Fact*> inputs;
    for (const ValueId input : node.inputs)
        inputs.push_back(input ? &factOf(input) : nullptr);
    const auto unknownBody = [](GraphId, std::span<const Type>) { return std::vector<Type>(); };
    std::vector<Fact> facts;
    if (bodiesOf(node).empty())
        facts = m_model.dialect
                    ->infer({node, node.attributes, m_model.opsetsFor(node.graph), inputs, unknownBody, unknownBody})
                    .outputs;
    facts.resize(node.outputs.size());
    for (auto&& [output, fact] : std::views::zip(node.outputs, facts))
        m_facts[output] = std::move(fact);
}

ElementType NodeBuilder::elementFor(const Schema* schema, std::span<const Operand> operands, std::size_t slot) const {
    const Schema::Slot* own = slotOf(schema, slot);
    const auto& literal = std::get<AttributeValue>(operands[slot]);
    const bool isTyped = own && !own->typeParameter.empty();
    if (!isTyped && kindOf(literal) == AttributeKind::Integers)
        return ElementType::Int64;
    bool isReal = false;
    for (std::size_t other = 0; other < operands.size(); ++other) {
        if (const Schema::Slot* theirs = slotOf(schema, other);
            isTyped && (!theirs || theirs->typeParameter != own->typeParameter))
            continue;
        const auto* value = std::get_if<ValueId>(&operands[other]);
        if (value && *value && typeOf(*value).element != ElementType::Unknown)
            return typeOf(*value).element;
        // A value whose type is not known yet is most likely a float.
        isReal |= value ? static_cast<bool>(*value)
                        : itemsOf<std::int64_t>(std::get<AttributeValue>(operands[other])).empty();
    }
    const std::vector<ElementType> allowed = isTyped ? own->elements : std::vector<ElementType>();
    for (const ElementType usual :
         {isReal ? ElementType::Float32 : ElementType::Int64, ElementType::Float32, ElementType::Int64})
        if (allowed.empty() || std::ranges::contains(allowed, usual))
            return usual;
    return allowed.front();
}

ValueId NodeBuilder::constant(TensorPtr tensor, const std::string& name) {
    std::string key;
    appendSignature(key, tensor->type());
    appendSignature(key, tensor->packed());
    ValueId& value = m_constants[key];
    if (value)
        return value;
    value = m_model.addValue(m_graph, m_transaction.freshValueName(m_stem + name));
    m_facts[value] = {tensor->type(), tensor->elementCount() <= onnx_format::mostFollowed
                                          ? std::optional(tensor->packed())
                                          : std::nullopt};
    store(m_transaction, value, std::move(tensor));
    return value;
}

std::vector<ValueId> NodeBuilder::inputsFor(const Schema* schema, std::span<const Operand> operands) {
    std::vector<ValueId> inputs;
    for (const auto [slot, operand] : std::views::enumerate(operands)) {
        if (const auto* value = std::get_if<ValueId>(&operand)) {
            inputs.push_back(*value);
            continue;
        }
        abilityOf<StoresWeights>(m_model);
        const Schema::Slot* formal = slotOf(schema, slot);
        const std::string name = formal ? formal->name : std::to_string(slot);
        const auto& literal = std::get<AttributeValue>(operand);
        try {
            inputs.push_back(
                constant(kindOf(literal) == AttributeKind::Tensor
                             ? std::get<TensorPtr>(literal)
                             : tensorOfLiteral(literal, elementFor(schema, operands, slot), takesList(name)),
                         schema ? lowercase(schema->op.type) + "_" + name : "constant"));
        } catch (const Refusal& refusal) {
            refuse("The constant for the input '{}' cannot be used. {}", name, refusal.what());
        }
    }
    return inputs;
}

std::vector<ValueId> NodeBuilder::addWithOutputs(const std::string& op, std::vector<Operand> operands,
                                                 Literals attributes, std::size_t outputs) {
    const Schema* schema = m_model.dialect->schema({op}, m_model.opsetsFor(m_graph));
    for (std::size_t slot = 0; schema && slot < schema->inputs.size(); ++slot)
        if (const auto given = attributes.extract(lowercase(schema->inputs[slot].name))) {
            operands.resize(std::max(operands.size(), slot + 1));
            operands[slot] = given.mapped();
        }
    TypedOperator typed = makeOperator(m_model, m_graph, op, attributes);
    Node node{.name = m_stem + op,
              .op = typed.op,
              .inputs = inputsFor(schema, operands),
              .attributes = std::move(typed.attributes),
              .graph = m_graph};
    while (node.outputs.size() < outputs)
        node.outputs.push_back(m_model.addValue(m_graph, m_transaction.freshValueName(m_stem + lowercase(op))));
    std::vector<ValueId> results = node.outputs;
    infer(m_nodes.emplace_back(addNamedNode(m_transaction, std::move(node))));
    return results;
}

ValueId NodeBuilder::castTo(ValueId value, ElementType element) {
    return typeOf(value).element == element ? value
                                            : add("Cast", {value}, {{"to", std::int64_t{std::to_underlying(element)}}});
}

} // namespace netwright

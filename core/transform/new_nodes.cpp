#include "core/transform/new_nodes.h"

#include "core/analysis/inference/operators.h"
#include "core/base/numbers.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace netwright {
namespace {

std::optional<std::vector<std::int64_t>> wholeNumbersOf(const AttributeValue& value) {
    std::vector<std::int64_t> numbers(std::from_range, itemsOf<std::int64_t>(value));
    for (const double number : itemsOf<double>(value)) {
        if (number != std::trunc(number) || std::abs(number) > 0x1p53)
            return std::nullopt;
        numbers.push_back(static_cast<std::int64_t>(number));
    }
    return numbers;
}

/// The value as `wanted`, or nothing if it cannot be read that way.
AttributeValue converted(const AttributeValue& value, AttributeKind wanted) {
    const AttributeKind given = kindOf(value);
    if (wanted == given || wanted == AttributeKind::None)
        return value;
    if (given == AttributeKind::Text && wanted == AttributeKind::Texts)
        return std::vector{std::get<std::string>(value)};
    // Cast and its kin take an element type by number, which nobody remembers.
    if (given == AttributeKind::Text && wanted == AttributeKind::Integer)
        if (const auto element = elementTypeNamed(std::get<std::string>(value)))
            return static_cast<std::int64_t>(*element);

    if (const auto words = itemsOf<std::string>(value);
        !words.empty() &&
        std::ranges::all_of(words, [](const std::string& word) { return nonFiniteNamed(word).has_value(); })) {
        const std::vector<double> reals(std::from_range, words | std::views::transform([](const std::string& word) {
                                                             return *nonFiniteNamed(word);
                                                         }));
        return converted(given == AttributeKind::Text ? AttributeValue(reals.front()) : reals, wanted);
    }
    const bool single = given == AttributeKind::Integer || given == AttributeKind::Real;
    if (!single && given != AttributeKind::Integers && given != AttributeKind::Reals)
        return {};
    const auto whole = wholeNumbersOf(value);
    const auto integers = itemsOf<std::int64_t>(value);
    std::vector<double> reals(integers.begin(), integers.end());
    reals.append_range(itemsOf<double>(value));
    const auto sizes = single ? std::vector<std::int64_t>() : std::vector{std::ssize(reals)};
    switch (wanted) {
    case AttributeKind::Integer: return single && whole ? AttributeValue(whole->front()) : AttributeValue();
    case AttributeKind::Real: return single ? AttributeValue(reals.front()) : AttributeValue();
    case AttributeKind::Integers: return whole ? AttributeValue(*whole) : AttributeValue();
    case AttributeKind::Reals: return reals;
    case AttributeKind::Texts: return reals.empty() ? AttributeValue(std::vector<std::string>()) : AttributeValue();
    case AttributeKind::Tensor:
        return integers.empty() ? makeTensor(ElementType::Float32, sizes, reals) : makeTensor(sizes, integers);
    default: return {};
    }
}

} // namespace

AttributeValue typedValue(const Schema& schema, const std::string& name, const AttributeValue& literal) {
    const Schema::Setting* setting = schema.attribute(name);
    if (!setting) {
        std::vector<std::string> names;
        names.reserve(schema.attributes.size());
        for (const Schema::Setting& known : schema.attributes)
            names.push_back(known.name);
        refuse("{} has no attribute '{}'. It takes {}.", schema.op.type, name, names.empty() ? "none" : listed(names));
    }
    AttributeValue value = converted(literal, setting->kind);
    if (kindOf(value) == AttributeKind::None)
        refuse("The attribute '{}' of {} takes {}, not '{}'.", name, schema.op.type, describe(setting->kind),
               describe(literal));
    return value;
}

TypedOperator makeOperator(Model& model, GraphId graph, std::string_view name, const Literals& literals) {
    TypedOperator typed{Operators(model, graph).parse(name)};
    const std::string& domain = typed.op.domain;
    if (!versionOf(model.opsets, domain)) {
        Opset newest{domain, newestVersionIn(model, domain).value_or(1)};
        while (newest.version > 1 && formatVersionFor(model, newest) > model.formatVersion)
            --newest.version;
        model.opsets.push_back(newest);
    }
    if (!versionOf(model.opsetsFor(graph), domain))
        setVersion(model.editGraph(model.outermost(graph)).function->opsets, domain, *versionOf(model.opsets, domain));

    const Operators operators(model, graph);
    if (const Schema* schema = operators.find(typed.op))
        typed.schema = *schema;
    for (const auto& [attribute, literal] : literals)
        if (kindOf(literal) != AttributeKind::None)
            typed.attributes.push_back(
                {attribute, typed.schema ? typedValue(*typed.schema, attribute, literal) : literal});
    return typed;
}

NodeId addNamedNode(Transaction& transaction, Node node) {
    node.name = transaction.freshNodeName(node.name.empty() ? node.op.type : node.name);
    return transaction.model().addNode(std::move(node));
}

void addRequiredOutputs(Transaction& transaction, GraphId graph, const TypedOperator& typed, const std::string& stem,
                        std::vector<ValueId>& outputs) {
    while (outputs.size() < std::max<std::size_t>(typed.schema ? typed.schema->fewestOutputs : 1, 1))
        outputs.push_back(transaction.model().addValue(
            graph, transaction.freshValueName((stem.empty() ? "" : stem + "_") + lowercase(typed.op.type))));
}

ValueId addHelper(Transaction& transaction, NodeId reader, const std::string& op, std::vector<ValueId> inputs,
                  std::vector<Attribute> attributes) {
    Model& model = transaction.model();
    const Node& served = model.node(reader);
    const std::string name = (served.name.empty() ? served.op.type : served.name) + "_" + op;
    const ValueId output = model.addValue(served.graph, transaction.freshValueName(name + "_output"));
    transaction.placeAt(addNamedNode(transaction, {.name = name,
                                                   .op = {op},
                                                   .inputs = std::move(inputs),
                                                   .outputs = {output},
                                                   .attributes = std::move(attributes),
                                                   .graph = served.graph}),
                        reader);
    return output;
}

void setAttribute(Model& model, NodeId node, const std::string& name, AttributeValue value) {
    std::vector<Attribute> attributes = model.node(node).attributes;
    const auto old = std::ranges::find(attributes, name, &Attribute::name);
    if (old != attributes.end() && old->value == value && old->reference.empty())
        return;
    if (kindOf(value) == AttributeKind::None)
        std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == name; });
    else
        (old == attributes.end() ? attributes.emplace_back() : *old) = Attribute{name, std::move(value)};
    model.setOperator(node, model.node(node).op, std::move(attributes));
}

} // namespace netwright

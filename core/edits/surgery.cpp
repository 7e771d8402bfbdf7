#include "core/edits/surgery.h"

#include "core/analysis/operators.h"
#include "core/base/error.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace netwright {
namespace {

/// What to state for an output that `to` takes over from `from`.
Type typeForOutput(const Version& base, const Value& from, ValueId fromId, ValueId to) {
    const Type& own = base.analysis.typeOf(to);
    if (!own.known() || own == base.analysis.inferredOf(fromId).type)
        return conflicts(own, from.declared) ? own : merged(from.declared, own);
    return conflicts(own, withoutSizes(from.declared)) ? own : merged(own, withoutSizes(from.declared));
}

void redirectOutput(Transaction& transaction, GraphId graph, ValueId from, ValueId to) {
    Model& model = transaction.model();
    const Value old = model.value(from);
    const bool isRoot = graph == model.root;
    // An input that is also an output cannot give up its name.
    if (isRoot && old.isInput && !old.weight)
        return;
    const Type type = typeForOutput(transaction.base(), old, from, to);
    if (const Value& target = model.value(to); !target.producer || target.graph != graph || !target.outputOf.empty()) {
        const ValueId copy = model.addValue(graph, transaction.freshValueName(old.name + "_copy"));
        const NodeId identity = addNamedNode(
            transaction, {.op = model.dialect->identity(), .inputs = {to}, .outputs = {copy}, .graph = graph});
        transaction.placeAt(identity, old.producer);
        to = copy;
    }
    if (isRoot) {
        model.rename(from, transaction.freshValueName(old.name));
        model.rename(to, old.name);
    }
    if (isRoot || old.declared.known())
        model.retype(to, type);
    std::vector<Port> outputs = model.graph(graph).outputs;
    for (Port& port : outputs)
        if (port.value == from)
            port.value = to;
    model.setOutputs(graph, std::move(outputs));
}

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

} // namespace

Port portFor(Transaction& transaction, ValueId value, std::span<const Port> ports) {
    if (const auto found = std::ranges::find(ports, value, &Port::value); found != ports.end())
        return *found;
    const Type& known = transaction.base().analysis.typeOf(value);
    transaction.model().retype(value, known.known() ? known : transaction.model().value(value).declared);
    return {value};
}

void replaceReaders(Transaction& transaction, ValueId from, ValueId to, const std::function<bool(NodeId)>& chosen) {
    Model& model = transaction.model();
    const GraphId home = model.value(to).graph;
    model.moveUses(from, to, [&](Use use) {
        return model.encloses(home, model.node(use.node).graph) && (!chosen || chosen(use.node));
    });
    for (const GraphId graph : std::set<GraphId>(std::from_range, model.value(from).outputOf)) {
        const NodeId owner = model.graph(graph).owner;
        if (model.encloses(home, graph) && (!chosen || !owner || chosen(owner)))
            redirectOutput(transaction, graph, from, to);
    }
}

void dropUnreadConstants(Model& model, std::span<const ValueId> values) {
    std::vector<NodeId> nodes;
    std::vector<ValueId> weights;
    for (const ValueId id : values) {
        const Value& value = model.value(id);
        if (value.isRead() || !isStored(model, id))
            continue;
        value.producer ? nodes.push_back(value.producer) : weights.push_back(id);
    }
    model.removeNodes(nodes);
    model.removeWeights(weights);
}

std::vector<ValueId> readsOf(const Model& model, std::span<const NodeId> nodes) {
    std::vector<ValueId> reads;
    for (const NodeId node : nodes)
        reads.append_range(readsOf(model, node));
    return reads;
}

TypedOperator makeOperator(Model& model, GraphId graph, std::string_view name, const Literals& literals) {
    TypedOperator typed{Operators(model, graph).parse(name)};
    const std::string& domain = typed.op.domain;
    if (!versionOf(model.opsets, domain)) {
        Opset newest{domain, model.dialect->newestVersion(domain).value_or(1)};
        while (newest.version > 1 && model.dialect->formatVersionFor(newest) > model.formatVersion)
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

} // namespace netwright

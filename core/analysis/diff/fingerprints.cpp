#include "core/analysis/diff/fingerprints.h"

#include "core/analysis/schedule/orders.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright {

Fingerprints::Fingerprints(const Model& model, std::stop_token stop)
    : m_model(model), m_stop(std::move(stop)), m_functions(model.functionsByOperator()), m_nodes(model.nodeCapacity()) {
}

std::uint64_t Fingerprints::of(const TensorPtr& tensor) {
    if (const auto known = m_tensors.find(tensor); known != m_tensors.end())
        return known->second;
    return m_tensors[tensor] = hashOf(*tensor, m_stop);
}

std::uint64_t Fingerprints::of(const Attribute& attribute) {
    std::uint64_t hash = mixed(hashOf(attribute.name), hashOf(attribute.reference));
    const auto add = [&](std::uint64_t part) { hash = mixed(hash, part); };
    for (const std::int64_t integer : itemsOf<std::int64_t>(attribute.value))
        add(integer);
    for (const double real : itemsOf<double>(attribute.value))
        add(std::hash<float>()(static_cast<float>(real)));
    for (const std::string& string : itemsOf<std::string>(attribute.value))
        add(hashOf(string));
    for (const TensorPtr& tensor : itemsOf<TensorPtr>(attribute.value))
        add(of(tensor));
    for (const GraphId body : itemsOf<GraphId>(attribute.value))
        add(of(body));
    for (const Type& type : itemsOf<Type>(attribute.value))
        add(hashOf(describe(type)));
    return hash;
}

std::uint64_t Fingerprints::of(GraphId id) {
    // A function that calls itself meets this entry, and not itself again.
    if (const auto [known, isNew] = m_graphs.try_emplace(id, 1); !isNew)
        return known->second;
    const Graph& graph = m_model.graph(id);
    std::unordered_map<ValueId, std::uint64_t> values;
    for (const Port& port : graph.inputs)
        values.emplace(port.value, values.size() + 1);
    for (const ValueId captured : graph.parent ? capturesOf(m_model, id) : std::vector<ValueId>())
        values.emplace(captured, values.size() + 1);
    for (const ValueId weight : graph.weights)
        values.insert_or_assign(weight, of(m_model.value(weight).weight));
    // Nodes are summed, so that their order does not matter.
    std::uint64_t all = 0;
    const Topology topology(m_model, id);
    for (const NodeId member : topology.nodes(fileOrder(topology))) {
        const Node& node = m_model.node(member);
        std::uint64_t hash = of(member, Depth::Attributes);
        for (const ValueId input : node.inputs)
            hash = mixed(hash, values[input]);
        for (const GraphId body : bodiesOf(node))
            for (const ValueId captured : capturesOf(m_model, body))
                hash = mixed(hash, values[captured]);
        hash = mixed(hash, std::ranges::count_if(node.outputs, [](ValueId made) { return static_cast<bool>(made); }));
        for (const auto& [slot, output] : std::views::enumerate(node.outputs))
            if (output)
                values[output] = mixed(hash, slot);
        all += hash;
    }
    for (const Port& port : graph.outputs)
        all = mixed(all, values[port.value]);
    for (const Attribute& parameter : graph.function ? graph.function->parameters : std::vector<Attribute>())
        all += of(parameter);
    return m_graphs[id] = all;
}

std::uint64_t Fingerprints::ofCallee(const Node& node) {
    const auto called = m_functions.find(node.op);
    return called == m_functions.end() ? 0 : of(called->second);
}

bool Fingerprints::isDefault(const Node& node, const Attribute& attribute) {
    const Schema* schema = m_model.dialect->schema(node.op, m_model.opsetsFor(node.graph));
    const Schema::Setting* setting = schema ? schema->attribute(attribute.name) : nullptr;
    return setting && kindOf(setting->fallback) == kindOf(attribute.value) &&
           of(Attribute{attribute.name, setting->fallback}) == of(attribute);
}

std::uint64_t Fingerprints::of(NodeId id, Depth depth) {
    std::uint64_t& known = m_nodes[id.index][std::to_underlying(depth)];
    if (known != 0)
        return known;
    const Node& node = m_model.node(id);
    if (depth == Depth::Operator)
        return known = hashOf(node.op.qualified());
    if (depth == Depth::Attributes) {
        // The name of a function is a name like any other, so a call goes by what the function does.
        std::uint64_t sum = m_functions.contains(node.op) ? ofCallee(node) : of(id, Depth::Operator);
        for (const Attribute& attribute : node.attributes)
            sum += isDefault(node, attribute) ? 0 : of(attribute);
        return known = sum;
    }
    std::uint64_t hash = of(id, Depth::Attributes);
    for (const ValueId input : node.inputs) {
        const TensorPtr tensor = input ? constantOf(m_model, input) : nullptr;
        hash = mixed(hash, tensor ? of(tensor) : 0);
    }
    return known = hash;
}

} // namespace netwright

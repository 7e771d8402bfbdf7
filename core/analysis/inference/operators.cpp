#include "core/analysis/inference/operators.h"

#include "core/base/error.h"
#include "core/graph/abilities.h"

#include <set>

namespace netwright {
namespace {

Schema schemaOfFunction(const Model& model, const Graph& graph) {
    Schema schema{.op = graph.function->op, .fewestOutputs = graph.outputs.size()};
    for (const Port& port : graph.inputs)
        schema.inputs.push_back({model.value(port.value).name});
    for (const Port& port : graph.outputs)
        schema.outputs.push_back({model.value(port.value).name});
    for (const Attribute& parameter : graph.function->parameters)
        schema.attributes.push_back(
            {.name = parameter.name, .kind = kindOf(parameter.value), .fallback = parameter.value});
    // A parameter without a default has the kind that the operators which take it ask for.
    for (const NodeId id : graph.nodes) {
        const Node& node = model.node(id);
        for (const Attribute& attribute : node.attributes) {
            const Schema* taker =
                attribute.reference.empty() ? nullptr : model.dialect->schema(node.op, graph.function->opsets);
            const Schema::Setting* asked = taker ? taker->attribute(attribute.name) : nullptr;
            for (Schema::Setting& setting : schema.attributes)
                if (asked && setting.name == attribute.reference)
                    setting.kind = asked->kind;
        }
    }
    return schema;
}

} // namespace

Operators::Operators(const Model& model, GraphId graph) : m_model(model), m_opsets(model.opsetsFor(graph)) {}

const Schema* Operators::find(const Operator& op) const {
    const auto [entry, isNew] = m_functions.try_emplace(op);
    if (isNew)
        if (const std::vector<GraphId> called = innerGraphsOf(m_model, {.op = op}); !called.empty())
            entry->second = schemaOfFunction(m_model, m_model.graph(called.front()));
    const std::optional<Schema>& function = entry->second;
    return function ? &*function : m_model.dialect->schema(op, m_opsets);
}

std::vector<const Schema*> Operators::all() const {
    std::vector<const Schema*> schemas = m_model.dialect->operators(m_opsets);
    for (const auto& [op, function] : m_model.functionsByOperator()) {
        std::optional<Schema>& schema = m_functions[op];
        schemas.push_back(schema ? &*schema : &schema.emplace(schemaOfFunction(m_model, m_model.graph(function))));
    }
    return schemas;
}

std::vector<const Schema*> Operators::newer() const {
    std::vector<const Schema*> schemas;
    std::set<Operator> seen;
    for (std::int64_t version = std::max<std::int64_t>(versionOf(m_opsets, "").value_or(0), 0);
         version < newestVersionIn(m_model, "");)
        for (const Schema* schema : m_model.dialect->operators({{"", ++version}}))
            if (!find(schema->op) && seen.insert(schema->op).second)
                schemas.push_back(schema);
    return schemas;
}

Operator Operators::parse(std::string_view name) const {
    for (const GraphId function : m_model.functions)
        if (const Operator& op = m_model.graph(function).function->op; name.contains(op.type) && op.qualified() == name)
            return op;
    const std::size_t dot = name.rfind('.');
    Operator op{std::string(name)};
    if (dot != std::string_view::npos)
        op = {std::string(name.substr(dot + 1)), std::string(name.substr(0, dot))};
    if (op.type.empty())
        refuse("No operator is given.");
    const auto newest = newestVersionIn(m_model, op.domain);
    const auto current = versionOf(m_opsets, op.domain);
    const auto existsIn = [&](std::int64_t version) {
        Opsets opsets;
        setVersion(opsets, op.domain, version);
        return m_model.dialect->schema(op, opsets) != nullptr;
    };
    if (!newest && m_model.dialect->knowsAllOf(op.domain) && !existsIn(1)) {
        std::vector<std::string> names;
        for (const Schema* schema : m_model.dialect->operators({{op.domain, 1}}))
            names.push_back(schema->op.qualified());
        refuse("There is no operator '{}'.{}", name, suggestion(name, names));
    }
    // An opset that is newer than ours may have any operator.
    if (!newest || current > newest || existsIn(current.value_or(*newest)))
        return op;
    for (std::int64_t later = std::max<std::int64_t>(current.value_or(*newest), 0); later <= *newest; ++later)
        if (existsIn(later)) {
            const std::string message =
                text("{} needs opset {}, and the model has {}. Convert its opset first.", op.type, later, *current);
            op.domain.empty() ? throw NeedsOpset(message, later) : throw Refusal(message);
        }
    std::vector<std::string> names;
    for (const Schema* schema : all()) {
        if (schema->op.type == name)
            return schema->op;
        names.push_back(schema->op.qualified());
    }
    refuse("There is no operator '{}' in this model's opsets.{}", name, suggestion(name, names));
}

} // namespace netwright

#include "app/command.h"
#include "app/output.h"
#include "core/analysis/query/summary.h"
#include "core/base/text.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/graph/dialect.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// Stated, not inferred, so that the answer comes as fast as the file can be skimmed.
Type statedType(const Value& value) {
    return value.weight ? value.weight->type() : value.declared;
}

Json portsToJson(const Model& model, std::span<const ValueId> ports) {
    Json list = Json::array();
    for (const ValueId port : ports) {
        const Type type = statedType(model.value(port));
        Json shape;
        if (type.shape) {
            shape = Json::array();
            for (const Dim& dim : *type.shape)
                shape.push_back(dim.size ? Json(*dim.size) : dim.known() ? Json(dim.name) : Json());
        }
        list.push_back({{"name", model.value(port).name},
                        {"type", type.known() ? Json(describe(withoutShape(type))) : Json()},
                        {"shape", shape}});
    }
    return list;
}

Rows portsToRows(const Model& model, std::span<const ValueId> ports) {
    Rows rows;
    for (const ValueId port : ports)
        rows.push_back({model.value(port).name, describe(statedType(model.value(port)))});
    return rows;
}

ExitStatus runInfo(const Invocation& given) {
    const Model model = openModel(given.one("FILE"));
    const Graph& graph = model.graph(model.root);
    const bool hasOnlyWeights = model.dialect->ability<HoldsOnlyWeights>() != nullptr;
    const OperatorCounts counts = hasOnlyWeights ? OperatorCounts() : countStoredOperators(model);
    const std::int64_t stored = std::ranges::fold_left(counts | std::views::values, 0, std::plus());
    const std::vector<ValueId> inputs = fedInputs(model, model.root);
    const std::vector<ValueId> outputs = valuesOf(graph.outputs);
    const std::vector<Property> properties = model.dialect->properties(model);

    if (given.has("--json")) {
        Json json{{"format", lowercase(model.dialect->name())},
                  {"nodes", stored},
                  {"operators", Json::object()},
                  {"inputs", portsToJson(model, inputs)},
                  {"outputs", portsToJson(model, outputs)},
                  {"parameters", countWeightElements(model)},
                  {"constant_parameters", countParameters(model) - countWeightElements(model)},
                  {"tensor_bytes", countTensorBytes(model)},
                  {"functions", model.functions.size()},
                  {"opsets", Json::object()}};
        for (const auto& [op, count] : counts)
            json["operators"][op] = count;
        for (const Opset& opset : model.opsets)
            json["opsets"][opset.domain] = opset.version;
        if (given.has("--weights"))
            json["weights"] = portsToJson(model, graph.weights);
        printJson(json);
        return Done;
    }

    Rows facts{{"format", describeFormat(model)},
               {hasOnlyWeights ? "tensors" : "nodes", grouped(hasOnlyWeights ? std::ssize(graph.weights) : stored)},
               {"parameters",
                text("{} ({} of tensors)", grouped(countParameters(model)), humanBytes(countTensorBytes(model)))}};
    if (const auto nested = std::ssize(model.allNodes()) - std::ssize(graph.nodes); nested > 0)
        facts[1][1] += text(", and {} in subgraphs and functions", grouped(nested));
    for (const Property& property : properties)
        facts.push_back({property.name, property.value.size() > 200
                                            ? humanBytes(std::ssize(property.value)) + " of text"
                                            : property.value});
    Rows operators;
    for (const auto& [op, count] : counts)
        operators.push_back({op, grouped(count)});
    printTable("", facts);
    printTable("Inputs", portsToRows(model, inputs));
    printTable("Outputs", portsToRows(model, outputs));
    printTable("Operators", operators);
    Rows weights = portsToRows(model, graph.weights);
    for (auto&& [row, weight] : std::views::zip(weights, graph.weights))
        row.push_back(grouped(model.value(weight).weight->elementCount()));
    if (given.has("--weights"))
        printTable("Weights", weights);
    return Done;
}

} // namespace

Command infoCommand() {
    return {"info",
            "Describe a model: its inputs, outputs, operators and parameters",
            {fileOption(), {"--weights", "Also list the main graph's weights", Option::Takes::Nothing}, jsonOption()},
            "",
            runInfo};
}

} // namespace netwright

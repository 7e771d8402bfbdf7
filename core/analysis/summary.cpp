#include "core/analysis/summary.h"

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/tensors.h"

#include <algorithm>
#include <unordered_set>

namespace netwright {

Summary summarize(const Model& model) {
    std::map<std::string_view, std::int64_t> counts;
    for (const NodeId node : model.graph(model.root).nodes)
        ++counts[model.node(node).op.type];
    Summary summary{{counts.begin(), counts.end()}};
    std::ranges::stable_sort(summary.operators, std::greater(), [](const auto& entry) { return entry.second; });
    for (const GraphId graph : model.allGraphs())
        for (const ValueId weight : model.graph(graph).weights)
            summary.parameters = cappedSum(summary.parameters, model.value(weight).weight->elementCount());
    for (const Tensor* tensor : allTensors(model))
        summary.tensorBytes = cappedSum(summary.tensorBytes, tensor->storedBytes());
    return summary;
}

std::int64_t parametersOf(const Model& model, std::span<const NodeId> nodes) {
    std::unordered_set<ValueId> counted;
    std::int64_t parameters = 0;
    for (const NodeId node : nodes)
        for (const ValueId read : readsOf(model, node))
            if (const TensorPtr& weight = model.value(read).weight; weight && counted.insert(read).second)
                parameters = cappedSum(parameters, weight->elementCount());
    return parameters;
}

std::string describe(const Opsets& opsets) {
    std::vector<std::string> parts;
    for (const Opset& opset : opsets)
        parts.insert(opset.domain.empty() ? parts.begin() : parts.end(),
                     text("{} {}", opset.domain.empty() ? "opset" : opset.domain, opset.version));
    return parts.empty() ? "no opset" : joined(parts, ", ");
}

} // namespace netwright

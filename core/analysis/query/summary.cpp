#include "core/analysis/query/summary.h"

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/abilities.h"
#include "core/graph/tensors.h"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace netwright {
namespace {

OperatorCounts byCount(const std::map<std::string_view, std::int64_t>& byType) {
    OperatorCounts counts(byType.begin(), byType.end());
    std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.second; });
    return counts;
}

} // namespace

OperatorCounts countOperators(const Model& model, std::span<const NodeId> nodes) {
    std::map<std::string_view, std::int64_t> byType;
    for (const NodeId node : nodes)
        ++byType[model.node(node).op.type];
    return byCount(byType);
}

OperatorCounts countStoredOperators(const Model& model) {
    const std::vector<Listed> listing = model.dialect->listingOf(model);
    if (listing.empty())
        return countOperators(model, model.graph(model.root).nodes);
    std::map<std::string_view, std::int64_t> byType;
    for (const Listed& entry : listing)
        ++byType[entry.type];
    return byCount(byType);
}

std::int64_t countParameters(const Model& model) {
    std::int64_t parameters = 0;
    for (const GraphId graph : model.allGraphs())
        for (const ValueId weight : model.graph(graph).weights)
            parameters = cappedSum(parameters, model.value(weight).weight->elementCount());
    return parameters;
}

std::int64_t countTensorBytes(const Model& model) {
    std::int64_t bytes = 0;
    for (const Tensor* tensor : allTensors(model))
        bytes = cappedSum(bytes, tensor->storedBytes());
    return bytes;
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

std::string describeFormat(const Model& model, std::string_view separator) {
    const std::string name(model.dialect->name());
    return newestVersionIn(model, "") ? text("{}{}{}", name, separator, describe(model.opsets)) : name;
}

} // namespace netwright

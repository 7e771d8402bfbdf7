#include "core/analysis/query/summary.h"

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/abilities.h"
#include "core/graph/tensor_data.h"
#include "core/graph/tensors.h"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace netwright {
namespace {

template <class Name>
OperatorCounts byCount(const std::map<Name, std::int64_t>& byType) {
    OperatorCounts counts(byType.begin(), byType.end());
    std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.second; });
    return counts;
}

/// Whether a layer gets it, perhaps after it has been copied, cast or dequantised.
bool feedsLayer(const Model& model, ValueId value, int depth = 0) {
    constexpr int deepest = 4;
    return std::ranges::any_of(model.value(value).uses, [&](Use use) {
        const Node& node = model.node(use.node);
        const OperatorKind kind = model.dialect->kindOf(node.op);
        const OperatorTraits traits = model.dialect->traitsOf(node.op);
        const bool handsOn = (traits.passesOn || traits.quantizes || traits.dequantizes) && use.slot == 0 &&
                             depth < deepest && !node.outputs.empty() && node.outputs.front();
        return kind == OperatorKind::Layer || kind == OperatorKind::Normalization ||
               (handsOn && feedsLayer(model, node.outputs.front(), depth + 1));
    });
}

void collectInputs(const Model& model, std::span<const NodeId> nodes, std::unordered_set<ValueId>& stored) {
    for (const NodeId id : nodes) {
        for (const ValueId input : model.node(id).inputs)
            if (input && isStored(model, input))
                stored.insert(input);
        for (const GraphId body : bodiesOf(model.node(id)))
            collectInputs(model, model.graph(body).nodes, stored);
    }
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
    if (listing.empty() && model.dialect->ability<HasOpsets>())
        return countOperators(model, model.graph(model.root).nodes);
    // Without opsets, a domain is part of an operator's name.
    std::map<std::string, std::int64_t> byType;
    if (listing.empty())
        for (const NodeId node : model.graph(model.root).nodes)
            ++byType[model.node(node).op.qualified()];
    for (const Listed& entry : listing)
        ++byType[std::string(entry.type)];
    return byCount(byType);
}

std::int64_t parametersIn(const Model& model, ValueId value) {
    if (const TensorPtr& weight = model.value(value).weight)
        return weight->elementCount();
    const TensorPtr tensor = constantOf(model, value);
    if (!tensor || tensor->sizes.empty() || tensor->element == ElementType::Int64)
        return 0;
    const auto resizes = [&](Use use) { return model.dialect->traitsOf(model.node(use.node).op).grows; };
    const bool isTable = isFloating(tensor->element) && tensor->elementCount() > 1 &&
                         !std::ranges::all_of(model.value(value).uses, resizes);
    return isTable || feedsLayer(model, value) ? tensor->elementCount() : 0;
}

std::int64_t countWeightElements(const Model& model) {
    std::int64_t elements = 0;
    for (const GraphId graph : model.allGraphs())
        for (const ValueId weight : model.graph(graph).weights)
            elements = cappedSum(elements, parametersIn(model, weight));
    return elements;
}

std::int64_t countParameters(const Model& model) {
    std::int64_t parameters = countWeightElements(model);
    for (const GraphId graph : model.allGraphs()) {
        for (const NodeId id : model.graph(graph).nodes)
            if (const Node& node = model.node(id); node.inputs.empty() && node.outputs.size() == 1 && node.outputs[0])
                parameters = cappedSum(parameters, parametersIn(model, node.outputs[0]));
    }
    return parameters;
}

std::int64_t countTensorBytes(const Model& model) {
    std::int64_t bytes = 0;
    for (const Tensor* tensor : allTensors(model))
        bytes = cappedSum(bytes, tensor->storedBytes());
    return bytes;
}

std::int64_t parametersOf(const Model& model, std::span<const NodeId> nodes) {
    std::unordered_set<ValueId> stored;
    collectInputs(model, nodes, stored);
    std::int64_t parameters = 0;
    for (const ValueId value : stored)
        parameters = cappedSum(parameters, parametersIn(model, value));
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

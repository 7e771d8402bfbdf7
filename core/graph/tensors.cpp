#include "core/graph/tensors.h"

#include <unordered_set>

namespace netwright {

std::vector<const Tensor*> partsOf(const Tensor& tensor) {
    if (tensor.isSparse())
        return {tensor.sparseValues.get(), tensor.sparseIndices.get()};
    return {&tensor};
}

std::vector<const Tensor*> tensorsOf(const Node& node) {
    std::vector<const Tensor*> tensors;
    for (const Attribute& attribute : node.attributes)
        for (const TensorPtr& tensor : itemsOf<TensorPtr>(attribute.value))
            tensors.append_range(partsOf(*tensor));
    return tensors;
}

std::vector<const Tensor*> allTensors(const Model& model) {
    std::vector<const Tensor*> tensors;
    for (const GraphId id : model.allGraphs()) {
        for (const ValueId weight : model.graph(id).weights)
            tensors.append_range(partsOf(*model.value(weight).weight));
        for (const NodeId node : model.graph(id).nodes)
            tensors.append_range(tensorsOf(model.node(node)));
    }
    std::unordered_set<const Tensor*> seen;
    std::erase_if(tensors, [&](const Tensor* tensor) { return !seen.insert(tensor).second; });
    return tensors;
}

} // namespace netwright

#include "core/graph/tensors.h"

#include "core/base/error.h"
#include "core/base/hash.h"

#include <ranges>
#include <unordered_set>
#include <utility>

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
    const auto addressOf = [](const TensorPtr& tensor) { return tensor.get(); };
    std::vector<const Tensor*> tensors;
    for (const GraphId id : model.allGraphs()) {
        for (const ValueId weight : model.graph(id).weights)
            tensors.append_range(partsOf(*model.value(weight).weight));
        for (const NodeId node : model.graph(id).nodes)
            tensors.append_range(tensorsOf(model.node(node)));
        if (const std::optional<Function>& function = model.graph(id).function)
            tensors.append_range(function->recordTensors | std::views::transform(addressOf));
    }
    tensors.append_range(model.recordTensors | std::views::transform(addressOf));
    std::unordered_set<const Tensor*> seen;
    std::erase_if(tensors, [&](const Tensor* tensor) { return !seen.insert(tensor).second; });
    return tensors;
}

std::uint64_t hashOf(const Tensor& tensor, const std::stop_token& stop) {
    constexpr std::int64_t block = 1 << 20;
    std::uint64_t hash = mixed(std::to_underlying(tensor.element), tensor.sizes.size());
    for (const std::int64_t size : tensor.sizes)
        hash = mixed(hash, size);
    for (const std::string& string : tensor.strings)
        hash = mixed(hash, hashOf(string));
    if (tensor.isSparse())
        hash = mixed(hash, mixed(hashOf(*tensor.sparseValues, stop), hashOf(*tensor.sparseIndices, stop)));
    const Blob data = tensor.encoding == Tensor::Encoding::Packed ? tensor.data : Blob(tensor.packed());
    for (std::int64_t done = 0; done < data.size(); done += block) {
        stopIfAsked(stop);
        hash = mixed(hash, hashOf(data.read(done, std::min(block, data.size() - done))));
    }
    return hash;
}

} // namespace netwright

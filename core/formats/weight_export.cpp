#include "core/formats/weight_export.h"
#include "core/base/error.h"
#include "core/formats/npz.h"
#include "core/formats/safetensors.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

namespace netwright {
namespace {

NamedTensors weightsByAddress(const Model& model) {
    Addresses addresses(model);
    NamedTensors weights;
    for (const ValueId id : model.allValues())
        if (TensorPtr tensor = constantOf(model, id);
            tensor && (model.value(id).weight || (isFloating(tensor->element) && tensor->elementCount() > 1)))
            weights.emplace_back(addresses.of(id), std::move(tensor));
    return weights;
}

} // namespace

bool isNameOfWeightsFile(const Path& path) {
    const std::string extension = lowercase(path.extension().string());
    return extension == ".npz" || extension == ".safetensors";
}

FilePlan planWeightExport(const Model& model, const Path& target) {
    if (!isNameOfWeightsFile(target))
        refuse("Weights are exported to an .npz or a .safetensors file, which '{}' is not.", target.string());
    const NamedTensors weights = weightsByAddress(model);
    if (weights.empty())
        refuse("The model has no weights.");
    if (lowercase(target.extension().string()) == ".npz")
        return planFile(target, contentFrom(npzBytes(weights)), model.origin->all());
    std::vector<PendingTensor> pending;
    for (const auto& [name, tensor] : weights) {
        if (!isNumeric(tensor->element))
            refuse("'{}' holds {}, which a .safetensors file cannot. Export to an .npz file.", name,
                   nameOf(tensor->element));
        const ElementType element = fitsSafetensors(tensor->element) ? tensor->element
                                    : isFloating(tensor->element)    ? ElementType::Float32
                                                                     : ElementType::Int8;
        pending.push_back({name, Type::tensor(element, tensor->sizes), std::bind_front(converted, tensor, element)});
    }
    return planFile(target, std::bind_front(writeSafetensors, pending), model.origin->all());
}

} // namespace netwright

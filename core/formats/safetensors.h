#pragma once

#include "core/files/file_plan.h"
#include "core/graph/tensor.h"

namespace netwright {

/// A tensor whose data is only read when it is written.
struct PendingTensor {
    std::string key;
    Type type;
    std::function<TensorPtr()> read;
};

/// By its name in a header, such as "F32".
std::optional<ElementType> elementInSafetensors(std::string_view name);
/// Whether the format has a type for it.
bool fitsSafetensors(ElementType element);
void writeSafetensors(std::vector<PendingTensor> tensors, const Sink& sink);

} // namespace netwright

#pragma once

#include "core/graph/model.h"

#include <stop_token>

namespace netwright {

/// A dense tensor itself, or the two parts of a sparse one.
std::vector<const Tensor*> partsOf(const Tensor& tensor);

/// The dense tensors that a node's attributes hold, those in its bodies aside.
std::vector<const Tensor*> tensorsOf(const Node& node);

/// Every dense tensor in the model's weights, attributes and records, each once.
std::vector<const Tensor*> allTensors(const Model& model);

/// Of its type, shape and elements, however they are encoded. It reads them all, and journals store it.
std::uint64_t hashOf(const Tensor& tensor, const std::stop_token& stop);

} // namespace netwright

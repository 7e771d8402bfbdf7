#pragma once

#include "core/graph/model.h"

namespace netwright {

/// A dense tensor itself, or the two parts of a sparse one.
std::vector<const Tensor*> partsOf(const Tensor& tensor);

/// The dense tensors that a node's attributes hold, those in its bodies aside.
std::vector<const Tensor*> tensorsOf(const Node& node);

/// Every dense tensor in the model's weights and attributes, each once.
std::vector<const Tensor*> allTensors(const Model& model);

} // namespace netwright

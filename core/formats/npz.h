#pragma once

#include "core/graph/tensor.h"

/// NumPy's archive of named arrays.
namespace netwright {

using NamedTensors = std::vector<std::pair<std::string, TensorPtr>>;

/// In the archive's order. Refuses one that unpacks to more than 8 GB.
NamedTensors readNpz(const Path& path);
std::string npzBytes(const NamedTensors& arrays);

} // namespace netwright

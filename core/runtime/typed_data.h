#pragma once

#include "core/graph/tensor.h"

namespace netwright {

/// Elements as people type them: "1, 2, 3", "[[1, 2], [3, 4]]", or one for all. A flat list takes the `usual` sizes if
/// it has as many elements, and else fills the last size that `type` leaves open.
TensorPtr parseTensor(std::string_view typed, const Type& type, const std::vector<std::int64_t>& usual);

} // namespace netwright

#pragma once

#include "core/graph/type.h"

namespace netwright {

constexpr std::size_t longestTitle = 34;
constexpr std::size_t longestLabel = 28;

/// The text beside a wire: a tensor's shape, or else the type, shortened to fit.
std::string labelFor(const Type& type);

} // namespace netwright

#pragma once

#include "core/graph/model.h"

namespace netwright {

constexpr std::size_t longestTitle = 34;
constexpr std::size_t longestLabel = 28;

/// The text beside a wire: a tensor's shape, or else the type, shortened to fit.
std::string labelFor(const Type& type);

/// The numbers of a constant that holds sizes or axes, and else only its shape.
std::string labelWithoutWeights(const Model& model, ValueId id, const Tensor& constant);

} // namespace netwright

#pragma once

#include "core/graph/tensor.h"

/// The elements of tensors, as numbers and as bytes.
namespace netwright {

bool isFloating(ElementType element);
/// Whether its elements are real numbers: not strings, not complex, and not of an unknown type.
bool isNumeric(ElementType element);

/// Nothing for a type that is not numeric.
std::vector<double> unpackNumbers(ElementType element, std::string_view packed);
std::vector<std::int64_t> unpackIntegers(std::string_view packedInt64);
/// Floats are rounded. Refuses a number outside the range of the type, and a fraction as an integer.
std::string packNumbers(ElementType element, std::span<const double> numbers);

/// A run of elements in row-major order. Of a packed tensor, it reads just those from the disk.
std::vector<double> readNumbers(const Tensor& tensor, std::int64_t first, std::int64_t count);

/// The same tensor, dense, packed and with all of its data, for reading parts of it. Refuses missing data.
TensorPtr plainForm(const TensorPtr& tensor);
/// Its plain form, with nothing that belongs to the format that it came from.
TensorPtr bareFormOf(const TensorPtr& tensor);
/// Only the given positions along one axis.
TensorPtr takeAlong(const TensorPtr& tensor, std::size_t axis, std::span<const std::int64_t> kept);
/// Changes a run of elements in place, given the position of the first.
using Derivation = std::function<void(std::int64_t first, std::span<double> numbers)>;
/// A tensor of the same shape. A large one is computed from its source whenever it is read, and takes no memory.
TensorPtr derivedFrom(const TensorPtr& source, ElementType element, const Derivation& derive);
/// Refuses what NumPy's "same_kind" does not allow, such as floats to integers, and numbers that do not fit.
TensorPtr converted(const TensorPtr& tensor, ElementType to);

} // namespace netwright

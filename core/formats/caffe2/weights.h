#pragma once

#include "core/formats/caffe2/files.h"
#include "core/graph/elements.h"

/// Weights as the operators of an init net. A tensor's record is its operator, without the values.
namespace netwright::caffe2_format {

/// Whether an operator lists the elements of what it makes.
bool givesValues(const Op& op);

/// One that is random has a shape and a fault. One that is no tensor, such as a mutex, has no element type.
TensorPtr weightFrom(const Op& op, const Path& file);
/// What a node that lists its elements makes, or null.
TensorPtr givenBy(const Node& node);
/// For a net whose init net is missing.
TensorPtr missingWeight(const Path& net);

/// Nothing for a weight that is missing. Refuses an element type that no operator fills.
std::optional<Op> operatorFor(const TensorPtr& tensor, const std::string& blob);

/// By Caffe2's number or name. Unknown if there is none.
ElementType elementTypeOf(std::int64_t number);
ElementType elementTypeOf(const std::string& name);

} // namespace netwright::caffe2_format

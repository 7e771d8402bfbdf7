#pragma once

#include "core/graph/elements.h"

/// What operators do with infinities. Other formats' operators count if they have ONNX's names, in any case.
namespace netwright {

/// Each element of its output comes from one element of each input, so it has no more infinities than it was given.
bool worksElementwise(const Operator& op);
/// It cannot turn a −Inf into a +Inf.
bool keepsSignOfInfinity(const Operator& op);
/// It gives a weight of zero to −Inf, as Softmax does.
bool takesMasks(const Operator& op);
/// It makes −Inf of zero exactly, and not by overflowing.
bool takesLogarithm(const Operator& op);

} // namespace netwright

#pragma once

#include "core/analysis/version.h"

namespace netwright {

/// By node id: the nodes that compute only with sizes. They read the shapes of values but never their data, and give
/// a number or a short list.
std::vector<bool> markShapeArithmetic(const Version& version);

} // namespace netwright

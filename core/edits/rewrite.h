#pragma once

#include "core/transform/pattern.h"

namespace netwright {

/// With the inputs that are typed as constants read as such.
Pattern patternFrom(std::vector<NodeSpec> specs, bool hasExactOrder);

} // namespace netwright

#pragma once

#include "core/runtime/runtime.h"

namespace netwright {

/// The runtime runs some operators, such as Mish, as several nodes under names of its own. This puts each such node
/// inside an If that takes its id, and whose time the profiler then tells. Adds the condition to `feed`.
void frameForTiming(Model& model, std::span<const NodeId> nodes, Feed& feed);

} // namespace netwright

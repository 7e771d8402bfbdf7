#pragma once

#include "core/files/paths.h"
#include "core/runtime/protocol.h"

namespace netwright {

/// Fills in the timings from the file of ONNX Runtime's profiler. The first run pays for allocations and cold caches,
/// so it only counts if there are no timed ones. Neither does a run that the profiler's limit on events cut short.
void readTimings(const Path& file, RunAnswer& answer);

} // namespace netwright

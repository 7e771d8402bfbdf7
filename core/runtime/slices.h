#pragma once

#include "core/runtime/runtime.h"

namespace netwright {

/// As runSeries. The runtime takes time in the square of a model's outputs to load it, so a wide model with thousands
/// of them is run a slice at a time.
SeriesResults runSeriesInSlices(const Runtime& runtime, const Model& model, const RunSeries& series);

} // namespace netwright

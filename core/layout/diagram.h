#pragma once

#include "core/analysis/version.h"
#include "core/layout/layouter.h"
#include "core/layout/scene.h"
#include "core/layout/view_options.h"

namespace netwright {

/// Draws one graph of a model, however broken it is.
Scene drawGraph(const Version& version, GraphId graph, const ViewOptions& options, Layouter& layouter,
                const std::stop_token& stop = {});

} // namespace netwright

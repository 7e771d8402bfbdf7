#pragma once

#include "core/analysis/version.h"
#include "core/layout/scene.h"
#include "core/layout/view_options.h"

namespace netwright {

/// Decides what is drawn: which boxes, of what size, in which frames, with which wires. Nothing has its place yet.
Scene::Parts contentsOf(const Version& version, GraphId graph, const ViewOptions& options);

} // namespace netwright

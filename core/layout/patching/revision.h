#pragma once

#include "core/analysis/version.h"
#include "core/layout/scene.h"
#include "core/layout/view_options.h"

namespace netwright {

/// The same as contentsOf for the main graph, but most is copied from `earlier`, which shows the version `before` with
/// these options. Only the boxes and wires around what has changed are made anew.
///
/// It gives nothing unless the drawing is large and plainly flat, and the change is small and keeps clear of tags.
std::optional<Scene::Parts> revisedContents(const Version& version, const ViewOptions& options, const Version& before,
                                            const Scene& earlier);

} // namespace netwright

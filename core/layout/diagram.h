#pragma once

#include "core/analysis/version.h"
#include "core/layout/layouter.h"
#include "core/layout/scene.h"
#include "core/layout/view_options.h"

namespace netwright {

/// Someone who waits for a drawing. If dot has much to do, they first get a draft, in which the pieces around `inView`
/// are finished and the rest are sketched, and then the share of the work that is done.
struct Onlooker {
    NodeId inView;
    std::function<void(Scene)> showDraft;
    std::function<void(double)> showProgress;
    /// The drawing before their eyes. Of a large one, only the part that has changed is laid out again.
    std::shared_ptr<const Scene> seen;
    /// The version that it shows, if it is of the same graph and was drawn with the same options.
    VersionPtr seenVersion;
};

/// Draws one graph of a model, however broken it is.
Scene drawGraph(const Version& version, GraphId graph, const ViewOptions& options, Layouter& layouter,
                const std::stop_token& stop = {}, const Onlooker& onlooker = {});

} // namespace netwright

#pragma once

#include "core/analysis/schedule/walkthrough.h"
#include "core/files/file_plan.h"
#include "core/layout/scene.h"

namespace netwright {

/// Refuses a name that ends in neither .html nor .pdf, and a walkthrough too long to hand out.
void checkHandout(const Walkthrough& walkthrough, const Path& target);

/// One HTML page with step controls that needs no other file, or a PDF with a page for each frame. The scene
/// must be flat.
FilePlan planHandout(const WalkthroughPtr& walkthrough, const Scene& scene, const std::string& title,
                     const Path& target, const std::stop_token& stop = {});

} // namespace netwright

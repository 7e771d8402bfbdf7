#pragma once

#include "core/analysis/walkthrough.h"
#include "core/layout/scene.h"

namespace netwright {

/// Refuses a name that ends in neither .html nor .pdf, and a walkthrough too long to hand out.
void checkHandout(const Walkthrough& walkthrough, const Path& target);

/// Writes one HTML page with step controls that needs no other file, or a PDF with a page for each frame. The scene
/// must be flat.
void exportHandout(const WalkthroughPtr& walkthrough, const Scene& scene, const std::string& title, const Path& target,
                   const std::stop_token& stop = {});

} // namespace netwright

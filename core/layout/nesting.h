#pragma once

#include "core/layout/layouter.h"
#include "core/layout/scene.h"

namespace netwright {

/// Gives measured boxes their places, frames their sizes and wires their knots.
///
/// The inside of each frame is laid out on its own, innermost first, and is then one box to the level around it. A
/// wire that crosses frames is routed on each level, and the stretches are joined where they meet the frames.
void placeAll(Scene::Parts& parts, Layouter& layouter, int inView, Allowance& allowance, const std::stop_token& stop);

} // namespace netwright

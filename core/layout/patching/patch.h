#pragma once

#include "core/layout/layouter.h"
#include "core/layout/scene.h"

namespace netwright {

/// A smaller drawing is laid out whole in no time, and then looks the same however it came about.
constexpr std::size_t fewestBoxesToPatch = 2000;

/// Places measured boxes like those of an earlier drawing, and lays out only the band of pieces in which the two
/// differ. What lies above the band stays, and what lies below it moves as a whole.
///
/// Returns false, with `parts` as they were, if the drawing is small or has frames, or if much of it has changed.
bool placeAsPatch(Scene::Parts& parts, const Scene& earlier, Layouter& layouter, const std::stop_token& stop);

} // namespace netwright

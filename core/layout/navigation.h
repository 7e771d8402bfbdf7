#pragma once

#include "core/layout/scene.h"

namespace netwright {

enum class Direction { Up, Down, Left, Right };

/// The box to go to from another, or -1. Up and down follow a wire to the nearest box; left and right stay level.
int neighbourOf(const Scene& scene, int box, Direction direction);

/// The box nearest to the middle of an area among those that it touches, or -1.
int boxAmid(const Scene& scene, const Rect& area);

} // namespace netwright

#pragma once

#include "core/layout/scene.h"

namespace netwright {

enum class Direction { Up, Down, Left, Right };

/// The box to go to from another, or -1. Along the flow it follows a wire; across it, it stays level.
int neighbourOf(const Scene& scene, int box, Direction direction);

/// The boxes that an area touches, frames aside.
std::vector<int> leavesIn(const Scene& scene, const Rect& area);

/// The box nearest to the middle of an area among those that it touches, or -1.
int boxAmid(const Scene& scene, const Rect& area);

} // namespace netwright

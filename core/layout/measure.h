#pragma once

#include "core/layout/scene.h"

namespace netwright {

/// Gives each box the size that its text needs, and its rows their places. A frame gets the size of its title.
void measure(std::span<Box> boxes);

} // namespace netwright

#pragma once

#include "core/layout/scene.h"

namespace netwright {

/// Gives a box the size that its text needs, and its rows their places. A frame gets the size of its title.
void measure(Box& box);

} // namespace netwright

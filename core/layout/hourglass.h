#pragma once

#include "core/layout/scene.h"

namespace netwright {

/// Places the closed levels of a U-Net as its U: down on the left, up on the right, with the skip connections across.
/// It touches nothing, and returns false, if the drawing holds anything else.
bool placeAsHourglass(Scene::Parts& parts);

} // namespace netwright

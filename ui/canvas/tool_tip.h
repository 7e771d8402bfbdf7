#pragma once

#include "core/analysis/version.h"
#include "ui/canvas/canvas.h"

namespace netwright {

/// As plain text. `version` is the one that the scene shows.
QString toolTipFor(const Version& version, const Canvas::Hit& hit);

} // namespace netwright

#pragma once

#include "core/analysis/version.h"
#include "core/runtime/trace.h"
#include "ui/canvas/canvas.h"

namespace netwright {

/// As plain text. `version` is the one that the scene shows.
QString toolTipFor(const Version& version, const Canvas::Hit& hit, const Trace* trace, const UserMarks* marks);

} // namespace netwright

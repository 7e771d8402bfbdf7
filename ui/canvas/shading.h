#pragma once

#include "ui/canvas/overlay.h"
#include "ui/document/document.h"

namespace netwright {

/// The figures for the document's colouring, or none while they are not known.
Shading shadingOf(const Document& document);

} // namespace netwright

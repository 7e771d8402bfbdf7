#pragma once

#include "ui/canvas/overlay.h"
#include "ui/document/document.h"

namespace netwright {

/// The document's selection, preview, search results, problems and order, as marks for the canvas.
Overlay overlayOf(const Document& document);

} // namespace netwright

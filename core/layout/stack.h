#pragma once

#include "core/layout/piece.h"

namespace netwright {

/// Stacks solved pieces with their spines aligned, and routes the wires.
///
/// Wires run straight down through a rank and bend only in the gaps between ranks, where there are no boxes and no
/// labels. The gap between two pieces is like any other, so no seam shows.
Placement stack(const Flow& flow, const Sequence& sequence, std::span<const Piece> pieces);

} // namespace netwright

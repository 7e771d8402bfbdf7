#pragma once

#include "core/layout/piece.h"

namespace netwright {

/// Stacks solved pieces with their spines aligned, and routes the wires.
///
/// Wires run straight down through a rank and bend only in the gaps between ranks, where there are no boxes and no
/// labels. The gap between two pieces is like any other, so no seam shows.
Placement stack(const Flow& flow, const Sequence& sequence, std::span<const Piece> pieces);

/// The room between two ranks. The farther wires travel sideways, the more they need to do it in a readable curve.
double gapFor(double travel);

} // namespace netwright

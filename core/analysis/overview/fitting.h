#pragma once

#include "core/analysis/overview/block.h"
#include "core/analysis/overview/dataflow.h"

namespace netwright {

/// In pixels, each with the wire below it.
constexpr int heightOfABlock = 84;
constexpr int heightOfANode = 62;

/// The most telling blocks of a stretch of steps that fit in a column of this height, in pixels.
Blocks fitBlocks(const Dataflow& flow, int begin, int end, int room);

/// The same for a whole graph, by its sections.
Blocks fitSections(const Dataflow& flow, int room);

} // namespace netwright

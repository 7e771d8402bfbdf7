#pragma once

#include "core/analysis/overview/block.h"
#include "core/analysis/overview/dataflow.h"

namespace netwright {

/// Cuts a stretch of two or more steps into two or more blocks: between its modules where names tell them, and else at
/// its narrowest places. Each block has its kind.
Blocks divide(const Dataflow& flow, int begin, int end);

} // namespace netwright

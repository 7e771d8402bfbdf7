#pragma once

#include "core/analysis/overview/block.h"
#include "core/analysis/overview/dataflow.h"

namespace netwright {

/// Makes one block of each run of alike neighbours, and of each pattern of a few blocks that repeats.
Blocks gatherRuns(const Dataflow& flow, const Blocks& blocks);

/// One run of two neighbours, each a block or a run.
Block runOf(const Block& first, const Block& second);

/// For each member of a run, whether it departs from the commonest form.
std::vector<bool> markUnlike(const Dataflow& flow, const Block& run);

} // namespace netwright

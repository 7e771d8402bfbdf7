#pragma once

#include "core/graph/model.h"

namespace netwright {

/// Removes the nodes, weights and functions that no output of the main graph needs, in subgraphs and functions too.
/// The values and functions that are spared count as needed.
void dropUnneeded(Model& model, std::span<const ValueId> sparedValues = {},
                  std::span<const GraphId> sparedFunctions = {});

} // namespace netwright

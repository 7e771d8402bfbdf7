#pragma once

#include "core/graph/model.h"

namespace netwright {

/// Removes the nodes, weights and functions that no output of the main graph needs, in bodies and functions too.
void dropUnneeded(Model& model);

} // namespace netwright

#pragma once

#include "core/analysis/overview/dataflow.h"

namespace netwright {

/// Finds a transformer's mask and positions, a detector's backbone, neck and heads, and the two sides of a U-Net. It
/// gives each step its section, and sorts the steps by that.
void findSections(Dataflow& flow);

} // namespace netwright

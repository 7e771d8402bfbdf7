#pragma once

#include "core/graph/formula.h"
#include "core/runtime/datum.h"

namespace netwright {

/// `chosen`, and other numbers for those dynamic dimensions whose usual ones the graph does not take, as when an input
/// leaves a width open that a weight fixes. What `given` data decides stays.
SizeValues fittingSizes(const Model& model, const SizeValues& chosen, const Feed& given = {});

} // namespace netwright

#pragma once

#include "core/graph/model.h"

#include <map>

namespace netwright {

/// Refuses, without making them, more nodes than the limit from expanding the chosen functions in some calls. A few
/// functions that each call the next twice stand for billions.
void checkExpansion(const Model& model, std::span<const NodeId> nodes, const std::map<Operator, GraphId>& chosen);
/// The same for all functions, from the main graph.
void checkExpansion(const Model& model);

} // namespace netwright

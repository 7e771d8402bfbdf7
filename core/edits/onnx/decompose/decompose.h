#pragma once

#include "core/transform/transaction.h"

namespace netwright {

/// ONNX Runtime runs no older one, so no result could be verified.
constexpr std::int64_t oldestOpsetToConvertTo = 7;

/// Why each of some nodes could not be written in another way, as a clause.
using Obstacles = std::map<NodeId, std::string>;

/// Writes nodes of the base out in simpler standard operators, once. Those that it returns stay as they are.
Obstacles decomposeNodes(Transaction& transaction, std::span<const NodeId> nodes);

/// Converts the nodes that are newer than this opset, in functions too, and decomposes what it lacks. Refuses with all
/// that cannot be expressed.
void lowerOpset(Transaction& transaction, std::int64_t to);

/// A line for each cause, which names its first node and counts the others.
std::string describe(const Obstacles& obstacles, const Model& model);

} // namespace netwright

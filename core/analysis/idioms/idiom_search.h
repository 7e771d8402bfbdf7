#pragma once

#include "core/analysis/groups/grouping_index.h"
#include "core/analysis/idioms/idiom.h"

namespace netwright {

/// The idioms among some nodes, which must be in a topological order. No node is in two.
std::vector<Idiom> findIdioms(const Model& model, const GroupingIndex& traits, std::span<const NodeId> nodes);

/// Nodes that a reader thinks of as one step.
struct Fusible {
    /// "Conv + BatchNorm + Relu".
    std::string title;
    Operation operation = Operation::Other;
    std::vector<NodeId> nodes;
};

/// The idioms of a graph, and each layer with the bias, normalisation and activation that follow it.
std::vector<Fusible> findFusible(const Model& model, const GroupingIndex& traits, GraphId graph);

/// An operator's name as papers print it: "BatchNorm" for BatchNormalization.
std::string briefNameOf(const Operator& op);

} // namespace netwright

#pragma once

#include "core/graph/abilities.h"
#include "core/transform/transaction.h"

namespace netwright {

/// Answers as HasOpsets::translate does: with a small model for each node that is to be replaced.
using Replacer = std::function<std::vector<std::optional<Model>>(std::span<const TranslationRequest>)>;

struct Replacements {
    std::vector<NodeId> replaced;
    /// Each of the others, with the node that was asked about for it.
    std::vector<std::pair<NodeId, const Node*>> left;
};

/// Puts such models in the place of nodes of the base. Nodes that are alike are asked about once.
Replacements replaceEach(Transaction& transaction, std::span<const NodeId> nodes, const Replacer& replacer);

} // namespace netwright

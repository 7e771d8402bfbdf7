#pragma once

#include "core/analysis/diff/pairing.h"

namespace netwright {

/// How the main graphs of two models differ. A name alone is no difference, and neither is the order of the nodes.
struct Diff {
    struct Change {
        /// In the first model.
        NodeId node;
        /// "strides: [1, 1] → [2, 2]", "weight 'w' has other numbers".
        std::vector<std::string> reasons;
    };

    Pairs<Node> nodes;
    /// Values that should hold the same: by their own names, and then by their place.
    Pairs<Value> values;
    /// Of the first model, of the second and of both, in the files' order.
    std::vector<NodeId> removed;
    std::vector<NodeId> added;
    std::vector<Change> changed;
    /// Sentences on ports, opsets and weights that could not be read.
    std::vector<std::string> notes;
    bool hasUnreadWeights = false;

    bool empty() const { return removed.empty() && added.empty() && changed.empty() && notes.empty(); }
};

/// Reads the weights of both, unless they share them.
Diff diffModels(const Model& first, const Model& second, const std::stop_token& stop = {});

/// "3 added, 1 removed, 2 changed.", or that they are the same.
std::string describe(const Diff& diff);

} // namespace netwright

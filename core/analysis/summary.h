#pragma once

#include "core/graph/model.h"

namespace netwright {

struct Summary {
    /// Operator types of the main graph with their counts, most frequent first.
    std::vector<std::pair<std::string, std::int64_t>> operators;
    /// Elements of all weights, bodies included. Constant nodes are not weights.
    std::int64_t parameters = 0;
    /// Of weights and of the tensors in attributes.
    std::int64_t tensorBytes = 0;
};

Summary summarize(const Model& model);

/// Elements of the weights that these nodes read, each weight counted once.
std::int64_t parametersOf(const Model& model, std::span<const NodeId> nodes);

/// "opset 17", or "opset 17, com.microsoft 1".
std::string describe(const Opsets& opsets);

} // namespace netwright

#pragma once

#include "core/graph/model.h"

namespace netwright {

/// A value of a subgraph that has the name of one in a graph around it.
struct Namesake {
    ValueId inner;
    ValueId outer;
    /// The outer one is defined before the node that holds the subgraph.
    bool isOuterEarlier = false;
};

std::vector<Namesake> findNamesakes(const Model& model);

} // namespace netwright

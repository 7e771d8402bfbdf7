#pragma once

#include "core/analysis/diff/diff.h"

namespace netwright {

struct DeepPairs {
    Pairs<Value> values;
    /// The nodes that hold bodies or call functions, and those graphs.
    Pairs<Node> holders;
    Pairs<Graph> graphs;
};

/// Carries the pairs of two main graphs on into the bodies and functions of paired nodes. There, values pair by their
/// position if both graphs list the same operators, and else by name.
DeepPairs pairInside(const Model& first, const Model& second, const Pairs<Value>& values);

/// Adds those values, and the nodes that make them, to the pairs of a diff.
void addInnerPairs(Diff& diff, const Model& first, const Model& second);

} // namespace netwright

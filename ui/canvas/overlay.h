#pragma once

#include "core/graph/ids.h"

#include <unordered_map>
#include <unordered_set>

namespace netwright {

/// What is marked on a scene. It changes with every click, while the scene stays.
struct Overlay {
    std::unordered_set<NodeId> selected;
    ValueId selectedValue;
    ValueId hoveredValue;

    /// What the edit being previewed would do.
    std::unordered_set<NodeId> removed;
    std::unordered_set<NodeId> altered;

    std::unordered_set<NodeId> faulty;
    std::unordered_set<NodeId> onCycle;
    std::unordered_set<NodeId> found;

    /// Counted from 1. While there are any, nodes without one are faded.
    std::unordered_map<NodeId, int> steps;
};

} // namespace netwright

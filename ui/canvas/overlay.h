#pragma once

#include "core/analysis/walkthrough.h"

#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace netwright {

/// How one box is marked.
struct Marks {
    bool selected = false;
    bool removed = false;
    /// It was found, would be changed, or holds part of the selection.
    bool noted = false;
    bool faulty = false;
    /// 0 for none.
    int firstStep = 0;
    int lastStep = 0;
    bool dimmed = false;
};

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

    /// By node id. While there are any, they colour the boxes and are written in them.
    std::vector<std::int64_t> amounts;
    std::function<bool(NodeId)> isDimmed;
    /// While there is one, it takes the place of `steps`.
    Moment moment;

    /// By box: the sum of its nodes' amounts, and the highest of those.
    std::vector<std::int64_t> boxAmounts;
    std::int64_t highestAmount = 0;
    /// By box: what the above add up to for each group. The canvas keeps it in step with its scene.
    std::unordered_map<int, Marks> groups;

    Marks marksOf(NodeId node) const {
        const auto numbered = steps.find(node);
        const int step = numbered == steps.end() ? 0 : numbered->second;
        return {selected.contains(node),
                removed.contains(node),
                altered.contains(node) || found.contains(node),
                faulty.contains(node),
                step,
                step,
                isDimmed && isDimmed(node)};
    }
};

} // namespace netwright

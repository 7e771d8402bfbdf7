#pragma once

#include "core/analysis/schedule/moment.h"
#include "core/layout/shares.h"
#include "core/recipes/user_marks.h"

#include <cmath>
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
    /// Against another model.
    bool added = false;
    bool changed = false;
    bool hasBreakpoint = false;
    bool isBookmarked = false;
    /// The user's colour, by its position in markColours, or -1. A group has that of any node in it.
    int colour = -1;
    bool isWhollyColoured = false;
};

/// Figures that colour the boxes and are written in them.
struct Shading {
    /// By node id. Empty for none, and NaN for a node that has none.
    std::vector<double> amounts;
    /// Whether a group has the sum of its nodes' amounts, or the highest.
    bool adds = true;
    std::function<std::string(double)> spell;
    /// From 0 to 1, for an amount and the highest in the drawing. By default a root, which lets small ones show too.
    std::function<double(double, double)> heat = [](double amount, double highest) {
        return std::sqrt(amount / highest);
    };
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

    /// In a comparison, what is removed is still to be read.
    bool fadesRemoved = true;
    std::unordered_set<NodeId> added;
    std::unordered_set<NodeId> changed;
    std::unordered_set<NodeId> breakpoints;
    /// The values that a NaN or an Inf has spread to.
    std::unordered_set<ValueId> damaged;
    /// The nodes of the branches that did not run.
    std::unordered_set<NodeId> idle;

    /// Either may be null.
    std::shared_ptr<const UserMarks> userMarks;
    std::shared_ptr<const Shares> shares;

    Shading shading;
    std::function<bool(NodeId)> isDimmed;
    /// While there is one, it takes the place of `steps`.
    Moment moment;

    /// By box: what its nodes' amounts come to, and the highest of those that is finite.
    std::vector<double> boxAmounts;
    double highestAmount = 0;
    /// By box: what the above add up to for each group.
    std::unordered_map<int, Marks> groups;

    Marks marksOf(NodeId node) const;
    /// Works out what is by box.
    void sumUpFor(const Scene& scene);
};

/// For the user's own numbers, which may be negative.
Shading shadingByTable(std::vector<double> amounts);
/// For ratios of signal to noise in dB, of which the lowest is the hottest.
Shading shadingBySqnr(std::vector<double> decibels);

} // namespace netwright

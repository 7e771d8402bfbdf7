#pragma once

#include "core/runtime/trace.h"

#include <set>

/// What a trace shows: where numbers stop being finite, and where breakpoints hit.
namespace netwright {

/// A node, and the output of it that matters.
struct Spot {
    NodeId node;
    ValueId value;

    explicit operator bool() const { return static_cast<bool>(node); }
};

struct NonFiniteReport {
    /// The first node in the file, constants aside, that turns finite inputs into an output that is not.
    Spot firstNonFinite;
    /// The first that makes a NaN from inputs that have none, such as a Softmax over nothing but -Inf.
    Spot firstNan;
    /// The one to look at: the first of those two, unless what it makes dies out, as a mask's -Inf does, and an output
    /// has its NaN or Inf from another.
    Spot culprit;
    /// If no node is to blame: the input or weight that an output of the model has its NaN or Inf from.
    ValueId source;
    /// The nodes that it spreads to through values that are not finite, in the order of the run.
    std::vector<NodeId> reached;
    /// The shortest way through those to an output of the model or, if it reaches none, to the farthest.
    std::vector<NodeId> path;
    bool reachesOutput = false;

    bool found() const { return culprit || source; }
};

NonFiniteReport reportNonFinite(const Trace& trace, const std::stop_token& stop = {});

/// A few sentences on what was found, or that nothing was.
std::string describe(const NonFiniteReport& nonFinite, const Trace& trace);

struct Breakpoints {
    std::set<NodeId> nodes;
    bool onNonFinite = false;
    std::optional<double> magnitudeAbove;

    bool empty() const { return nodes.empty() && !onNonFinite && !magnitudeAbove; }
    /// Why a run stops after this node, or nothing. Conditions need a trace, and hit where they first become true:
    /// not at a node that merely hands on what it was given.
    std::string hitAt(const Trace* trace, NodeId node) const;
};

} // namespace netwright

#pragma once

#include "core/debug/examiner.h"

/// Where the numbers of a trace stop being finite.
namespace netwright {

struct NonFiniteReport {
    /// The first node to run, constants and masks aside, that makes a NaN or an Inf from finite inputs, or overflows
    /// beside an Inf that it was given.
    Spot firstNonFinite;
    /// The first that makes a NaN from inputs that have none, such as a Softmax over nothing but -Inf.
    Spot firstNan;
    /// The one to look at: the first whose damage reaches an output, or else the first of those two.
    Spot culprit;
    NonFiniteCause cause = NonFiniteCause::FiniteInputs;
    /// If no node is to blame: the input or weight that an output of the model has its NaN or Inf from.
    ValueId source;
    /// The first node that makes the −Inf of a mask, which is no fault.
    Spot mask;
    /// The nodes that it spreads to through values that are not finite, at any depth.
    std::vector<NodeId> reached;
    /// The shortest way through those to an output of the model or, if it reaches none, to the farthest.
    std::vector<NodeId> path;
    bool reachesOutput = false;

    bool found() const { return culprit || source; }
};

NonFiniteReport reportNonFinite(const Trace& trace, const std::stop_token& stop = {});

/// A few sentences on what was found, or that nothing was.
std::string describe(const NonFiniteReport& nonFinite, const Trace& trace);

} // namespace netwright

#pragma once

#include "core/analysis/version.h"
#include "core/runtime/runtime.h"

namespace netwright {

/// One run with every value of the main graph looked at.
struct Trace {
    VersionPtr version;
    /// The inputs, and the values that were overridden.
    Feed feed;
    /// Constants aside, the nodes that were to run, in the order in which they did.
    std::vector<NodeId> nodes;
    /// Of all that was fed or computed.
    std::unordered_map<ValueId, Summary> summaries;
    /// As much data as the budget allows.
    Feed kept;
    /// What ended it early.
    std::optional<RunFailure> failure;
    /// The outputs that come out otherwise when nothing is looked at.
    std::vector<ValueId> disturbed;

    /// Null for a weight, and for what was not reached.
    const Summary* summaryOf(ValueId value) const;
    /// Null unless it was fed or kept.
    const Datum* datumOf(ValueId value) const;
};

using TracePtr = std::shared_ptr<const Trace>;

/// Runs the whole model or what `outputs` need. The data of those, or else of the model's outputs, is always kept.
Trace traceModel(const Runtime& runtime, const VersionPtr& version, Feed feed, std::span<const ValueId> outputs = {});

/// The data of any value, computed again from the nearest that are kept if need be. One in a body or a function may
/// come about any number of times, and is a sequence unless that is once.
Datum fetch(const Runtime& runtime, const Trace& trace, ValueId value);

/// One plain run, as any other program would make it. Returns `outputs`, or else the model's. A failure names its node.
Feed runModel(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs = {});

/// Throws the failure of a plain run again, having found its node and that node's inputs.
[[noreturn]] void diagnose(const Runtime& runtime, const Model& model, const Feed& feed,
                           std::span<const ValueId> outputs, const RunFailure& failure);

/// What to tell the user if looking has changed the results, or nothing.
std::string describeDisturbance(const Trace& trace);

} // namespace netwright

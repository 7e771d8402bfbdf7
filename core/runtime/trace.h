#pragma once

#include "core/analysis/version.h"
#include "core/runtime/inside/visits.h"
#include "core/runtime/runtime.h"

namespace netwright {

/// What else a trace is to heed.
struct TraceOptions {
    /// Where the values that are fed inside a body or a function are overridden, if not everywhere.
    std::map<ValueId, When> onlyAt;
    /// No iteration is skipped in which a value first passes this.
    std::optional<double> magnitudeLimit;
    /// Nor are these iterations.
    When keptAt;
    /// If not, it keeps only the data of the results, and does not compare those with a plain run's.
    bool isThorough = true;
};

/// One run with every value looked at, and each 16-bit float rounded to its type.
struct Trace {
    VersionPtr version;
    /// The inputs, and the values that were overridden.
    Feed feed;
    /// Constants aside, the nodes of the main graph that were to run, in the order in which they did.
    std::vector<NodeId> nodes;
    /// Of all that was fed or computed. Inside a body or a function, it is of all times together.
    Summaries summaries;
    /// As much data of the main graph as the budget allows.
    Feed kept;
    InnerRecord inside;
    /// The bodies and functions that were looked into.
    std::set<GraphId> watched;
    TraceOptions options;
    /// What ended it early.
    std::optional<RunFailure> failure;
    /// The outputs that come out otherwise when nothing is looked at.
    std::vector<ValueId> disturbed;

    /// Null for a weight, and for what was not reached.
    const Summary* summaryOf(ValueId value) const;
    /// The same for a value as it is read at one place.
    const Summary* summaryAt(ValueId value, PlaceView place) const;
    /// Null unless it was fed or kept in the main graph.
    const Datum* datumOf(ValueId value) const;
    bool isOverridden(ValueId value, PlaceView place) const;

    /// Visits each node at each place in the order of the run, up to the one that failed.
    void forEachStep(const StepVisitor& visit) const;
    /// The times that a body or a function ran, in that order, but for skipped iterations.
    std::vector<PlaceView> placesOf(GraphId graph) const;
    bool hasHalfPrecision() const;
};

using TracePtr = std::shared_ptr<const Trace>;

/// Runs the whole model or what `outputs` need. The data of those, or else of the model's outputs, is always kept.
Trace traceModel(const Runtime& runtime, const VersionPtr& version, Feed feed, std::span<const ValueId> outputs = {},
                 const TraceOptions& options = {});

/// The data of any value, computed again from the nearest that are kept if need be. One in a body or a function may
/// come about any number of times, and is a sequence unless `when` picks just one. With no call named, it is the first.
Datum fetch(const Runtime& runtime, const Trace& trace, ValueId value, When when = {});

/// Refuses a value inside a body or a function that cannot be looked at or overridden.
void checkReachable(const Trace& trace, ValueId value);

/// One plain run, as any other program would make it. Returns `outputs`, or else the model's. A failure names its node.
Feed runModel(const Runtime& runtime, const Model& model, const Feed& feed, std::span<const ValueId> outputs = {});

/// The model's outputs, with each 16-bit float on the way rounded to its type.
Feed runAsDeclared(const Runtime& runtime, const VersionPtr& version, const Feed& feed);

/// Throws the failure of a plain run again, having found its node and that node's inputs.
[[noreturn]] void diagnose(const Runtime& runtime, const Model& model, const Feed& feed,
                           std::span<const ValueId> outputs, const RunFailure& failure);

/// What to tell the user if looking has changed the results, or nothing.
std::string describeDisturbance(const Trace& trace);

} // namespace netwright

#pragma once

#include "core/analysis/version.h"
#include "core/runtime/inside/watch.h"

#include <set>

/// Nodes that report to the worker from inside a running model.
///
/// Enter runs first in each body and before each call, and gives a number for that visit. Watch hands a value on, and
/// reports it with that number. The runtime cannot keep a float16 in 32 bits across a Watch, so it rounds too.
namespace netwright {

/// How the names of added nodes and values begin.
constexpr std::string_view probePrefix = "netwright_probe_";

struct ProbePlan {
    /// The label under which a value is reported, or none.
    std::function<ValueId(ValueId)> labelOf;
    /// The same for a body or a call.
    std::function<Level(Level)> siteOf = std::identity();
    bool roundsHalves = true;
};

struct ProbedModel {
    /// Each node and value of the source is in it, under the same id.
    Model model;
    /// What it must be fed besides.
    Feed feed;
    /// The bodies and functions that report their visits.
    std::set<GraphId> watched;
    bool hasProbes = false;
};

/// A model of another format gets none, and neither do the subgraphs of operators such as BeamSearch.
ProbedModel withProbes(const Version& version, const ProbePlan& plan);

/// Whether it was added by withProbes.
bool isProbe(const Node& node);
/// Whether a Watch takes it: a tensor of numbers or booleans of 8 bits or more.
bool canBeWatched(const Type& type);
bool isHalfPrecision(ElementType element);

} // namespace netwright

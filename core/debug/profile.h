#pragma once

#include "core/analysis/version.h"
#include "core/runtime/runtime.h"

#include <map>

namespace netwright {

/// Where the time of one run goes, from ONNX Runtime's profiler.
struct Profile {
    VersionPtr version;
    /// By node id, at any depth, over all iterations and calls, and NaN where it is unknown. A node's time includes
    /// that of its bodies, and of the function that it calls.
    std::vector<double> microseconds;
    /// For the nodes in functions: by the calls that lead there, outermost first, and the node itself.
    std::map<std::vector<NodeId>, double> byCall;
    /// The nodes that were timed whole, because they hold more steps than the profiler can record.
    std::vector<NodeId> timedWhole;
    /// The nodes of the main graph as the runtime ran them. Those that it removed or replaced are left out.
    std::vector<NodeId> order;
    /// By operator, the time of nodes that the runtime made itself, such as casts and fused operators.
    std::map<std::string, double> added;
    double total = 0;
    /// How many runs the figures are the mean of.
    int runs = 0;

    /// NaN if none of them is known.
    double of(std::span<const NodeId> nodes) const;
};

using ProfilePtr = std::shared_ptr<const Profile>;

Profile profileModel(const Runtime& runtime, const VersionPtr& version, const Feed& feed,
                     std::span<const ValueId> outputs = {});

/// "12 µs", "3.4 ms", "1.2 s", "under 1 µs" or "unknown".
std::string humanTime(double microseconds);

/// The total, and the share of it that belongs to no node of the model.
std::string describe(const Profile& profile);

} // namespace netwright

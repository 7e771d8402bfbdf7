#pragma once

#include "core/analysis/version.h"
#include "core/transform/step.h"

namespace netwright {

/// What joining some models would do, worked out before anything is copied. Ports go by their prefixed names.
struct JoinPlan {
    struct Port {
        std::size_t part = 0;
        ValueId value;
        std::string name;
        Type type;
    };
    struct Part {
        std::vector<Port> inputs;
        std::vector<Port> outputs;
        /// "opset 13 → 18", or empty if it needs no conversion.
        std::string conversion;
    };
    struct Link {
        Port input;
        Port output;
        /// Why the two cannot be connected, or empty.
        std::string mismatch;
    };

    std::vector<Part> parts;
    /// In the order of the parts and their inputs.
    std::vector<Link> links;
};

/// "g1_" for the first part.
std::string joinPrefix(std::size_t part);

/// `map` says which output feeds which input. Without it, each part's inputs pair by position with the outputs of the
/// part before. Refuses a map that names other things than an input and an output of an earlier part.
JoinPlan planJoin(std::span<const VersionPtr> parts, const std::optional<NameMap>& map);

} // namespace netwright

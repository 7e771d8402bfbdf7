#pragma once

#include "core/analysis/version.h"

namespace netwright {

/// The nodes that may have problems which no analysis could find.
struct Unchecked {
    /// The operators whose definitions are not known, and how many nodes have them.
    std::vector<std::string> operators;
    std::int64_t ofUnknownOperators = 0;
    /// Nodes with an input whose shape is not known before a run.
    std::int64_t withUnknownShapes = 0;

    std::int64_t count() const { return ofUnknownOperators + withUnknownShapes; }
};

Unchecked findUnchecked(const Version& version);
/// A sentence for each cause, or nothing.
std::string describe(const Unchecked& unchecked);

} // namespace netwright

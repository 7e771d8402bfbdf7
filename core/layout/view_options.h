#pragma once

#include "core/graph/formula.h"
#include "core/graph/ids.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace netwright {

/// How to draw a graph.
struct ViewOptions {
    /// If absent, large graphs are grouped and small ones flat.
    std::optional<bool> grouped;
    /// By Box::key, the groups and the nodes with bodies that were opened or closed by hand.
    std::map<std::string, bool> open;
    /// If not empty, only these nodes are drawn, and flat.
    std::vector<NodeId> focus;
    bool hideShapeArithmetic = false;
    bool leftToRight = false;
    /// Numbers to show in place of size names.
    SizeValues sizes;
    /// Leaves out the backward and optimiser operators.
    bool hideTraining = false;

    bool operator==(const ViewOptions&) const = default;
};

} // namespace netwright

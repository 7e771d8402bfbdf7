#pragma once

#include "core/debug/examiner.h"

namespace netwright {

struct Breakpoints {
    struct Hit {
        Spot spot;
        std::string reason;
    };

    std::set<NodeId> nodes;
    bool onNonFinite = false;
    std::optional<double> magnitudeAbove;
    /// Inside bodies and functions, they hit only here.
    When onlyAt;

    bool empty() const { return nodes.empty() && !onNonFinite && !magnitudeAbove; }
    /// Why a run stops after this node, or nothing. Conditions need a trace, and hit where they first become true:
    /// not at a node that merely hands on what it was given.
    std::string hitAt(const Trace* trace, NodeId node) const;
    /// The first hit at any depth, or the first that comes later than `after`.
    std::optional<Hit> nextHit(const Trace& trace, const Spot& after = {}) const;

private:
    std::string reasonAt(const Trace& trace, Examiner& examiner, NodeId node, PlaceView place) const;
};

} // namespace netwright

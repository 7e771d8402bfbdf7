#pragma once

#include "core/layout/geometry.h"

#include <vector>

namespace netwright {

/// What there is to lay out: boxes of known size, and nets that run from one box to its readers.
struct Flow {
    struct Box {
        double width = 0;
        double height = 0;
        /// The width to keep clear around it, which holds the labels of its outputs.
        double clearance = 0;
    };
    struct Reader {
        int box = 0;
        /// Wires arrive at a box from left to right in this order.
        int slot = 0;
        /// It must lie below the source, but gets no wire.
        bool tagged = false;
    };
    struct Net {
        int source = 0;
        /// Where it leaves the source, from the middle of its lower edge.
        double offset = 0;
        std::vector<Reader> readers;
    };

    std::vector<Box> boxes;
    std::vector<Net> nets;
};

/// The way of one net. All its readers share a trunk, which each leaves by a branch.
struct Route {
    struct Branch {
        Point start;
        Point end;
        /// It closes a cycle, and runs up to its reader.
        bool upward = false;
    };

    /// From the source down. Each point is joined to the next by a descent.
    std::vector<Point> trunk;
    /// One for each reader.
    std::vector<Branch> branches;
};

struct Placement {
    std::vector<Rect> boxes;
    std::vector<Route> routes;
};

} // namespace netwright

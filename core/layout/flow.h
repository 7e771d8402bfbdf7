#pragma once

#include "core/layout/geometry.h"

#include <optional>
#include <vector>

namespace netwright {

/// What there is to lay out: boxes of known size, and nets that run from one box to its readers.
struct Flow {
    /// The source of a net that enters from above.
    static constexpr int outside = -1;
    struct Box {
        double width = 0;
        double height = 0;
        /// How far from its axis to keep clear. The labels of its outputs lie on the right.
        double left = 0;
        double right = 0;
        /// How far wires run straight below it, beside their labels.
        double tail = 0;
        /// How far its middle is from its axis, which is what lines up with the boxes above and below.
        double shift = 0;
        /// If not, its wires may arrive and leave in any order.
        bool ordered = true;
    };
    struct Reader {
        int box = 0;
        /// Wires arrive at a box from left to right in this order.
        int slot = 0;
        /// It must lie below the source, but gets no wire.
        bool tagged = false;
        /// Where the wire must arrive, from the box's axis, if that is not free.
        std::optional<double> inlet;
    };
    struct Net {
        int source = 0;
        /// Where it leaves the source, from its axis.
        double offset = 0;
        std::vector<Reader> readers;
        /// It also runs on to the bottom.
        bool leaves = false;
        /// Where the drawing above hands it over, and where the one below expects it, if those are already there.
        std::optional<double> entry;
        std::optional<double> exit;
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
    Rect bounds;
    /// The x of the longest path, where it begins.
    double axis = 0;
    /// The y above the first piece, and that below each.
    std::vector<double> seams{0};
};

} // namespace netwright

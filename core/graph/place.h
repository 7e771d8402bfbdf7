#pragma once

#include "core/graph/address.h"

#include <algorithm>

namespace netwright {

/// One step into a body or a function.
struct Level {
    /// The node that holds the body or calls the function.
    NodeId node;
    GraphId graph;
    /// From 0. Negative for a branch or a call.
    std::int64_t iteration = -1;
    bool isCall = false;

    auto operator<=>(const Level&) const = default;
};

/// One time that a graph is run, by the way there from the main graph, whose own place is empty.
using Place = std::vector<Level>;
using PlaceView = std::span<const Level>;

/// Sorts the places inside one node together, by iteration.
struct PlaceOrder {
    using is_transparent = void;
    bool operator()(PlaceView a, PlaceView b) const { return std::ranges::lexicographical_compare(a, b); }
};

/// Picks places by their outermost iterations and calls. With neither, it picks all.
struct When {
    std::vector<std::int64_t> iterations;
    std::vector<NodeId> calls;

    bool matches(PlaceView place) const;
    bool operator==(const When&) const = default;
};

When whenOf(PlaceView place);
bool liesWithin(PlaceView inner, PlaceView outer);
/// The part of a place that leads into `graph`. It is empty for the main graph, and for one that is not on the way.
PlaceView upTo(PlaceView place, GraphId graph);

/// "in the 37th iteration of 'loop' (Loop), in the call 'second' (Root)", or nothing for the main graph.
std::string describe(PlaceView place, const Model& model);
/// "'log' (Log), in the 37th iteration of 'loop' (Loop),", to stand in the middle of a sentence.
std::string mentionAt(NodeId node, PlaceView place, const Model& model);

/// "1st", "12th", "1,023rd".
std::string ordinal(std::int64_t number);

} // namespace netwright

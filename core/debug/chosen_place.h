#pragma once

#include "core/runtime/trace.h"

namespace netwright {

/// The iteration and the call that a user is looking at, and what follows from that for each body and function.
class ChosenPlace {
public:
    ChosenPlace() = default;
    /// If the trace has no such place, the nearest that it has is chosen.
    ChosenPlace(TracePtr trace, const Place& wanted);

    const Place& place() const { return m_place; }
    void choose(const Place& wanted);
    /// If the node calls a function, moves into that call. Returns whether the place is now another.
    bool chooseCall(NodeId node);

    std::span<const PlaceView> placesOf(GraphId graph) const;
    /// Among those, the position of the one that is nearest to the chosen place, or -1.
    int positionIn(GraphId graph) const;
    /// Empty for the main graph, and for one that did not run.
    PlaceView placeIn(GraphId graph) const;

    /// Of the chosen time if the value lies on the way there, and else of all times together.
    const Summary* summaryOf(ValueId value) const;
    /// Whether a body did not run: at the chosen place if that is around it, and else at all.
    bool isIdle(GraphId graph) const;

private:
    TracePtr m_trace;
    Place m_place;
    mutable std::map<GraphId, std::vector<PlaceView>> m_places;
};

} // namespace netwright

#pragma once

#include "core/runtime/trace.h"

namespace netwright {

/// A node at one place, and the output of it that matters.
struct Spot {
    NodeId node;
    ValueId value;
    Place place;

    explicit operator bool() const { return static_cast<bool>(node); }
    bool isAt(NodeId other, PlaceView where) const { return node == other && std::ranges::equal(place, where); }
};

/// How a node comes to make a number that is not finite.
enum class NonFiniteCause {
    FiniteInputs,
    /// From inputs that hold Inf but no NaN.
    NanFromInf,
    /// It makes more infinities, or of another sign, than its inputs explain.
    OverflowBesideInf,
    /// It fills its output from an attribute, and so is a constant in all but name.
    Attribute,
};

/// Where the NaN and Inf of one value go, through values that are not finite at some time.
struct Spreading {
    /// Breadth first, and each with the one that it was reached from.
    std::vector<ValueId> values;
    std::unordered_map<ValueId, ValueId> from;
    /// The nearest of the model, if it reaches any.
    ValueId output;
    bool masks = false;
};

/// Judges the nodes of a trace by the figures of what they read and make. Weights are only read if need be.
class Examiner {
public:
    struct Origin {
        ValueId value;
        NonFiniteCause cause;
    };

    explicit Examiner(const Trace& trace);

    /// Of a computed or a stored value.
    const Summary* summaryAt(ValueId value, PlaceView place);
    /// The first output whose NaN or Inf the node makes itself, and does not merely hand on.
    std::optional<Origin> originAt(NodeId id, PlaceView place);
    /// Whether that is only the −Inf of a mask, made on purpose, which ends in a Softmax and reaches no output.
    bool isMask(ValueId made, PlaceView place);
    Spreading follow(ValueId start, PlaceView place);

private:
    bool hasNonFiniteInside(NodeId id, PlaceView place) const;
    std::vector<ValueId> stepsFrom(ValueId value, std::set<NodeId>& calls, bool& masks) const;

    const Trace& m_trace;
    const Model& m_model;
    std::map<Operator, GraphId> m_functions;
    Summaries m_stored;
    std::unordered_map<ValueId, bool> m_endsInSoftmax;
};

} // namespace netwright

#pragma once

#include "core/graph/elements.h"

namespace netwright {

/// What inference knows of a value without running the model.
struct Fact {
    Type type;
    /// The packed elements of a constant, stored or computed, that is small enough to steer a shape.
    std::optional<std::string> data;
    /// Failing that, the elements of a small tensor that is computed from shapes, as far as they are known.
    std::optional<Shape> elements;

    bool operator==(const Fact&) const = default;
};

/// One node, put to its format's inference.
struct InferenceRequest {
    const Node& node;
    /// The node's attributes, with those that refer to a function call's filled in.
    std::span<const Attribute> attributes;
    const Opsets& opsets;
    /// Null for a hole.
    std::span<const Fact* const> inputs;
    /// Infers a body from the types of its inputs, and returns those of its outputs.
    std::function<std::vector<Type>(GraphId, std::span<const Type>)> inferBody;
    /// The same for a guess at those types. It leaves no trace, and gives nothing if loops are nested too deep to
    /// guess.
    std::function<std::vector<Type>(GraphId, std::span<const Type>)> tryBody;
};

struct InferenceResult {
    /// May be shorter than the node's outputs; the rest are unknown.
    std::vector<Fact> outputs;
    /// At most one of these is set.
    std::string schemaViolation;
    std::string shapeConflict;
    /// Sizes that do not fit, which a runtime only finds once it runs the node.
    std::string kernelConflict;
    /// The specification and the runtime give its result different sizes. The outputs have the runtime's.
    std::string disputedSize;
    /// The runtime accepts the schema violation, or some inputs avoid the kernel conflict.
    bool isTolerated = false;
};

} // namespace netwright

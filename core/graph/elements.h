#pragma once

#include "core/graph/attribute.h"

namespace netwright {

/// An operator, under the name that its format gives it.
struct Operator {
    std::string type;
    std::string domain;
    std::string overload;

    /// "Conv", "com.microsoft.Attention", "local.Block:fast".
    std::string qualified() const {
        return (domain.empty() ? type : domain + "." + type) + (overload.empty() ? "" : ":" + overload);
    }
    auto operator<=>(const Operator&) const = default;
};

/// The version of a domain's operators that a model or function is written against.
struct Opset {
    std::string domain;
    std::int64_t version = 0;
    Record record;
};

using Opsets = std::vector<Opset>;

struct Node {
    std::string name;
    Operator op;
    /// An omitted optional input or output is an empty id that keeps its position.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<Attribute> attributes;
    /// Lower runs first in the priority order.
    std::int64_t priority = 0;
    GraphId graph;
    Record record;

    bool operator==(const Node&) const = default;
};

struct Use {
    NodeId node;
    int slot = 0;
    bool operator==(const Use&) const = default;
};

/// An edge: made by one node, fed from outside or stored as a weight, and read by any number of nodes.
struct Value {
    std::string name;
    GraphId graph;
    NodeId producer;
    TensorPtr weight;
    /// Listed among its graph's inputs. A weight can be: it is then a default that the caller may override.
    bool isInput = false;
    /// Readers in bodies included.
    std::vector<Use> uses;
    /// A graph for each output slot that holds this value.
    std::vector<GraphId> outputOf;

    /// The type that the file states, which inference may add to.
    Type declared;
    /// Whether `declared` has replaced what the file stated.
    bool retyped = false;
    Record record;

    bool isDefined() const { return producer || weight || isInput; }
    bool isRead() const { return !uses.empty() || !outputOf.empty(); }
    bool operator==(const Value&) const = default;
};

/// A place where a graph states a value's type: an input, an output or a note on an inner value.
struct Port {
    ValueId value;
    Record record;
};

/// A statement in the file about `subject` that names other values, such as its quantisation scale.
struct Annotation {
    ValueId subject;
    std::vector<ValueId> mentions;
    Record record;
};

/// What makes a graph callable as an operator.
struct Function {
    Operator op;
    Opsets opsets;
    /// The attributes that it takes, each with its default or no value. The graph's record holds them too.
    std::vector<Attribute> parameters;
    /// The tensors in that record whose data lies in other files, in their order there.
    std::vector<TensorPtr> recordTensors;
};

/// The main graph, the body of a node such as If or Loop, or a function.
struct Graph {
    std::string name;
    /// In the file's order.
    std::vector<NodeId> nodes;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::vector<ValueId> weights;
    /// These two can outlive the values that they speak of, and are then ignored.
    std::vector<Port> typeNotes;
    std::vector<Annotation> annotations;

    /// Of a body: the graph whose values it may read, and the node there that holds it.
    GraphId parent;
    NodeId owner;
    std::optional<Function> function;
    Record record;
};

} // namespace netwright

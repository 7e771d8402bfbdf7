#pragma once

#include "core/graph/fact.h"
#include "core/graph/model.h"
#include "core/graph/names.h"

#include <stop_token>

namespace netwright {

/// Writes ONNX nodes, in opset 13, that compute what nodes of another format do, and infers their types on the way.
/// The same rule for an operator thus converts it, runs it and gives the shapes on its edges.
class Lowering {
public:
    using Values = std::vector<ValueId>;
    /// From a node's inputs to its outputs. Those that nothing needs may be missing. Refuses what it cannot express.
    using Rule = std::function<Values(Lowering&, const Node&, const Values& inputs)>;

    ValueId add(const std::string& op, Values inputs, std::vector<Attribute> attributes = {});
    Values addWithOutputs(std::size_t count, const std::string& op, Values inputs,
                          std::vector<Attribute> attributes = {});
    ValueId constant(const TensorPtr& tensor);
    ValueId integers(const std::vector<std::int64_t>& items);
    /// A scalar of the element type that `like` has.
    ValueId scalar(double number, ValueId like);
    /// A body whose inputs have these types. `fill` adds its nodes, and returns its outputs.
    GraphId body(std::span<const Type> inputs, const std::function<Values(const Values&)>& fill);

    const Type& typeOf(ValueId value) const { return m_facts.at(value.index).type; }
    std::optional<std::int64_t> rankOf(ValueId value) const;
    std::optional<std::int64_t> sizeOf(ValueId value, std::size_t axis) const;
    /// The elements of a small constant, or of sizes that are all known.
    std::optional<std::vector<double>> numbersIn(ValueId value) const;
    /// What a sequence was made of, if that happened here.
    std::optional<Values> itemsIn(ValueId sequence) const;

    /// The main graph, with the same names for its values. Refuses with all that cannot be converted.
    static Model convert(const Model& source, const Rule& rule, const std::stop_token& stop);
    /// What the nodes that stand for one node give. Nothing is known of one that has none.
    static InferenceResult infer(const InferenceRequest& request, const Rule& rule);
    static std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Rule& rule);

private:
    Lowering();
    ValueId addValue(Fact fact);
    Values lowerAlone(const InferenceRequest& request, const Rule& rule);
    /// As a value that nothing else stands for, under a name of the source.
    ValueId named(ValueId value, const std::string& name, std::size_t firstFresh);
    Port portFor(ValueId value);
    void dropUnusedOperands();

    Model m_model;
    GraphId m_graph;
    std::vector<Fact> m_facts;
    Names m_valueNames;
    Names m_nodeNames;
    /// Of the node being lowered, after which the new ones are named.
    std::string m_nodeName;
    std::string m_valueName = "value";
    std::string m_conflict;
    std::optional<std::int64_t> m_operations;
};

} // namespace netwright

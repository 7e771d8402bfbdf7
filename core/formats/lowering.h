#pragma once

#include "core/graph/fact.h"
#include "core/graph/model.h"
#include "core/graph/names.h"

#include <set>
#include <stop_token>

namespace netwright {

/// Writes ONNX nodes, in opset 13, that compute what nodes of another format do, and infers their types on the way.
/// The same rule for an operator thus converts it, runs it and gives the shapes on its edges.
class Lowering {
public:
    using Values = std::vector<ValueId>;
    /// From a node's inputs to its outputs. Those that nothing needs may be missing. Refuses what it cannot express.
    using Rule = std::function<Values(Lowering&, const Node&, const Values& inputs)>;

    /// How much of the shapes that a file states can be relied on, where inference finds none.
    enum class Stated { Ranks, Sizes };

    ValueId add(const std::string& op, Values inputs, std::vector<Attribute> attributes = {});
    Values addWithOutputs(std::size_t count, const std::string& op, Values inputs,
                          std::vector<Attribute> attributes = {});
    ValueId constant(const TensorPtr& tensor);
    /// For inference alone: a value that nothing computes.
    ValueId unknown(Type type) { return addValue({std::move(type)}); }
    ValueId integers(const std::vector<std::int64_t>& items);
    /// A scalar of the element type that `like` has.
    ValueId scalar(double number, ValueId like);
    /// A body whose inputs have these types. `fill` adds its nodes, and returns its outputs.
    GraphId body(std::span<const Type> inputs, const std::function<Values(const Values&)>& fill);

    /// Writes a subgraph of the source that reads nothing from outside, and returns its outputs. Only while converting.
    Values lowerGraph(GraphId id, const Values& given);

    const Type& typeOf(ValueId value) const { return m_facts.at(value.index).type; }
    std::optional<std::int64_t> rankOf(ValueId value) const;
    std::optional<std::int64_t> sizeOf(ValueId value, std::size_t axis) const;
    /// The elements of a small constant, or of sizes that are all known.
    std::optional<std::vector<double>> numbersIn(ValueId value) const;
    /// What a sequence was made of, if that happened here.
    std::optional<Values> itemsIn(ValueId sequence) const;

    /// The main graph, with the same names for its values. Refuses with all that cannot be converted.
    static Model convert(const Model& source, const Rule& rule, const std::stop_token& stop,
                         Stated stated = Stated::Ranks);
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
    void adoptStatedType(ValueId made, const Type& stated);
    void dropUnusedOperands();

    /// While converting. Names of operators or weights go by what keeps them from it.
    const Model* m_source = nullptr;
    const Rule* m_rule = nullptr;
    std::stop_token m_stop;
    Stated m_stated = Stated::Ranks;
    std::map<std::string, std::set<std::string>> m_obstacles;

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

#pragma once

#include "core/files/file_stamp.h"
#include "core/graph/elements.h"
#include "core/graph/table.h"

#include <map>

namespace netwright {

class Dialect;

/// The elements that were added, removed or changed in any way between two versions of a model, by ascending id.
struct Difference {
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;
};

/// A network of any format. A copy is cheap and independent: it shares storage until either side changes.
/// The mutators keep both ends of every edge in step and check nothing else, so a model may be broken.
class Model {
public:
    /// The meaning of its operators, and its file format.
    const Dialect* dialect = nullptr;
    std::int64_t formatVersion = 0;
    Opsets opsets;
    GraphId root;
    std::vector<GraphId> functions;
    Record record;
    /// The tensors in the record whose data lies in other files, in their order there.
    std::vector<TensorPtr> recordTensors;
    /// Never null.
    std::shared_ptr<const Origin> origin = std::make_shared<const Origin>();

    const Node& node(NodeId id) const { return m_nodes.at(id); }
    const Value& value(ValueId id) const { return m_values.at(id); }
    const Graph& graph(GraphId id) const { return m_graphs.at(id); }

    /// Null for an id that this version does not have.
    const Node* find(NodeId id) const { return m_nodes.find(id); }
    const Value* find(ValueId id) const { return m_values.find(id); }
    const Graph* find(GraphId id) const { return m_graphs.find(id); }

    std::vector<NodeId> allNodes() const { return m_nodes.ids(); }
    std::vector<ValueId> allValues() const { return m_values.ids(); }
    std::vector<GraphId> allGraphs() const { return m_graphs.ids(); }
    std::size_t nodeCapacity() const { return m_nodes.capacity(); }
    std::size_t valueCapacity() const { return m_values.capacity(); }

    /// Its cost follows the size of the change, not that of the model.
    Difference differenceFrom(const Model& other) const;

    /// Whether `inner` is `outer` or lies in it at any depth, and so may read its values.
    bool encloses(GraphId outer, GraphId inner) const;
    /// The main graph or the function that a graph lies in.
    GraphId outermost(GraphId graph) const;
    const Opsets& opsetsFor(GraphId graph) const;
    std::map<Operator, GraphId> functionsByOperator() const;

    GraphId addGraph(Graph graph);
    /// Removes it with all that it holds.
    void removeGraph(GraphId id);
    /// For the name, function, notes, annotations, record and the order of the nodes.
    Graph& editGraph(GraphId id) { return m_graphs.edit(id); }

    ValueId addValue(GraphId graph, std::string name);
    void rename(ValueId id, std::string name);
    /// Sets the type that the file stated, which its records hold too.
    void declare(ValueId id, Type type);
    /// Sets a type that replaces what the file stated.
    void retype(ValueId id, Type type);
    void setRecord(ValueId id, Record source) { m_values.edit(id).record = std::move(source); }
    void addWeight(ValueId id, TensorPtr tensor);
    void replaceWeight(ValueId id, TensorPtr tensor);
    /// Leaves the values undefined, and no longer listed as inputs.
    void removeWeights(std::span<const ValueId> ids);
    /// Removes the values that nothing defines or reads.
    void removeLooseValues();
    void removeLooseValues(std::span<const ValueId> among);

    void setInputs(GraphId graph, std::vector<Port> ports);
    void setOutputs(GraphId graph, std::vector<Port> ports);
    void removeOutputs(GraphId graph, std::span<const ValueId> values);
    /// These two cost the same however many outputs the graph has.
    void addOutput(GraphId graph, Port port);
    void setOutput(GraphId graph, std::size_t slot, ValueId value);

    /// Appends it to `node.graph`. Its outputs must have no producer, and it becomes the owner of its bodies.
    NodeId addNode(Node node);
    /// Removes their bodies too. Their outputs stay, undefined.
    void removeNodes(std::span<const NodeId> ids);
    void rename(NodeId id, std::string name);
    void setPriority(NodeId id, std::int64_t priority);
    void setRecord(NodeId id, Record source) { m_nodes.edit(id).record = std::move(source); }
    /// Bodies that the new attributes no longer hold are removed.
    void setOperator(NodeId id, Operator op, std::vector<Attribute> attributes);
    void setInputs(NodeId id, std::vector<ValueId> inputs);
    void setOutputs(NodeId id, std::vector<ValueId> outputs);
    /// Points the uses of `from` that `chosen` accepts at `to`. Graph outputs are not uses.
    void moveUses(ValueId from, ValueId to, const std::function<bool(Use)>& chosen = {});

private:
    void link(NodeId id);

    Table<Node, 64> m_nodes;
    Table<Value, 64> m_values;
    Table<Graph, 1> m_graphs;
};

/// Notes further files that a model's content has come from.
void addSources(Model& model, const FileStamps& files);

std::vector<GraphId> bodiesOf(const Node& node);
/// Its bodies, and the function that it calls.
std::vector<GraphId> innerGraphsOf(const Model& model, const Node& node);
std::vector<ValueId> valuesOf(std::span<const Port> ports);

/// The inputs that a caller must give: weights that are listed as inputs are not among them.
std::vector<ValueId> fedInputs(const Model& model, GraphId graph);

/// The outer values that a body reads, at any depth, each once.
std::vector<ValueId> capturesOf(const Model& model, GraphId body);

/// The values that a node depends on, each once: its inputs and what its bodies capture.
std::vector<ValueId> readsOf(const Model& model, NodeId node);

/// Visits the same without allocating, in no order and perhaps with repeats.
template <class Visit>
void forEachRead(const Model& model, const Node& node, Visit visit) {
    for (const ValueId input : node.inputs)
        if (input)
            visit(input);
    for (const Attribute& attribute : node.attributes)
        for (const GraphId body : itemsOf<GraphId>(attribute.value))
            for (const ValueId captured : capturesOf(model, body))
                visit(captured);
}
/// The node of `graph` that is `inner` or holds it in a body, if there is one.
NodeId holderIn(const Model& model, GraphId graph, NodeId inner);

/// Of a domain that is imported twice, the higher.
std::optional<std::int64_t> versionOf(const Opsets& opsets, std::string_view domain);
void setVersion(Opsets& opsets, const std::string& domain, std::int64_t version);

} // namespace netwright

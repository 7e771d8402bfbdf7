#pragma once

#include "core/graph/channels.h"
#include "core/graph/model.h"
#include "core/graph/schema.h"

#include <algorithm>
#include <stop_token>

namespace netwright {

/// A coarse family of operators, which gives a node its colour.
enum class OperatorKind { Layer, Normalization, Activation, Pooling, Movement, Arithmetic, Control, Constant, Other };

/// What a node does in a graph that trains.
enum class Role { Forward, Backward, Optimizer };

/// A line of descriptive text from a file, such as its producer or a metadata entry.
struct Property {
    std::string name;
    std::string value;
};

/// A node to carry into another opset.
struct TranslationRequest {
    const Node* node = nullptr;
    /// Null for a hole.
    std::vector<const Fact*> inputs;
    std::vector<const Fact*> outputs;
};

/// An entry in a file's list of operators. It has no node if it only stands for a port or a weight.
struct Listed {
    NodeId node;
    std::string type;
};

/// All that the rest of the program knows of one format: what its operators mean and how its files are written.
/// Implementations have no mutable state of their own and are used from any thread.
class Dialect {
public:
    virtual ~Dialect() = default;

    virtual std::string_view name() const = 0;
    virtual std::vector<Property> properties(const Model& model) const = 0;
    virtual std::vector<Property> properties(const Node& node) const = 0;

    /// Adds another model's metadata to `model`'s. An entry that disagrees with one there goes in under `prefix`.
    virtual void mergeProperties(Model& model, const Model& other, const std::string& prefix) const = 0;

    /// The modules that a node was exported from, outermost first, as far as its name or metadata tells.
    virtual std::vector<std::string> scopeOf(const Node& node) const = 0;
    /// Changes or adds one of the model's properties; an empty value removes it. Refuses one that cannot be changed.
    virtual void setProperty(Model& model, const Property& property) const = 0;

    virtual OperatorKind kindOf(const Operator& op) const = 0;
    /// The tensor that a constant node holds, if it is known without a call's attributes.
    virtual TensorPtr constantOf(const Node& node) const = 0;
    /// Whether this input only tells the operator what shape to give its data.
    virtual bool isShapeTarget(const Node& node, int slot) const = 0;
    /// Whether a node looks at the shapes of its inputs, and never at their data.
    virtual bool readsOnlyShapes(const Node& node) const = 0;
    virtual Operator identity() const = 0;
    /// An unwired node that yields `tensor`.
    virtual Node constantNode(TensorPtr tensor) const = 0;

    /// Null for an operator that the format does not define in these opsets.
    virtual const Schema* schema(const Operator& op, const Opsets& opsets) const = 0;
    /// The operators of these opsets, by name.
    virtual std::vector<const Schema*> operators(const Opsets& opsets) const = 0;
    /// The newest version of a domain that the format defines, or nothing for other people's domains.
    virtual std::optional<std::int64_t> newestVersion(const std::string& domain) const = 0;
    /// The lowest format version that may hold this opset.
    virtual std::int64_t formatVersionFor(const Opset& opset) const = 0;
    /// Whether this format version makes every weight an input too.
    virtual bool listsWeightsAsInputs(std::int64_t formatVersion) const = 0;

    /// Checks one node against its schema and works out its outputs.
    virtual InferenceResult infer(const InferenceRequest& question) const = 0;

    /// For a node whose inputs and first output have numbers for all sizes. Nothing if it cannot be told.
    virtual std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& question,
                                                                 const Type& result) const = 0;

    virtual ChannelRule channelRuleOf(const InferenceRequest& question, std::span<const Type> results) const = 0;
    /// What must change in a node, besides its weights, once channels are gone.
    virtual std::vector<Adjustment> adjustToChannels(const InferenceRequest& question, std::span<const Type> results,
                                                     const CountKept& kept) const = 0;

    /// For each request, the nodes that replace it when the default domain moves between these versions, or nothing
    /// if it can stay. A replacement's main graph has a port for each input and output of the node that is not a hole.
    /// Refuses a node that cannot be expressed.
    virtual std::vector<std::optional<Model>> translate(std::span<const TranslationRequest> requests, std::int64_t from,
                                                        std::int64_t to) const = 0;

    /// Writes the model and its companion files, all or not at all. core/formats/saving.h offers more control.
    void save(const Model& model, const Path& target, const std::stop_token& stop) const;

    /// Why the format cannot express an edit, by its id, or nothing.
    virtual std::string whyNot(std::string_view /*edit*/) const { return ""; }
    virtual bool storesNodeNames() const { return true; }
    virtual bool storesNameOf(const Value&) const { return true; }
    /// Brings what only this format has in line with an edit, such as a node's reference to another.
    virtual void mend(const Model& /*before*/, Model& /*after*/) const {}
    /// Refuses the result of an edit if it could not be saved.
    virtual void checkEdited(const Model& /*before*/, const Model& /*after*/) const {}

    /// The main graph's operators as the file would list them, if that is not just its nodes.
    virtual std::vector<Listed> listingOf(const Model&) const { return {}; }
    /// A name for each input or each output, where the node has its own in place of its schema's.
    virtual std::vector<std::string> slotNamesOf(const Node&, bool /*outputs*/) const { return {}; }
    /// A few words for its box, where the operator's name says too little.
    virtual std::string captionOf(const Node&) const { return ""; }

    /// What an undecided choice of a search space may become. Nothing for any other node.
    virtual std::vector<std::string> candidatesOf(const Model&, const Node&) const { return {}; }
    /// Decides it, and all that are tied to it, for the candidates at these positions.
    virtual void decide(Model&, NodeId, std::span<const std::size_t> /*chosen*/) const {}

    virtual Role roleOf(const Model&, const Node&) const { return Role::Forward; }
    /// Its attributes for inference, if they are others than for training.
    virtual std::optional<std::vector<Attribute>> inTestMode(const Node&) const { return std::nullopt; }
    /// Whether an output is a by-product or a handle, and no result: a run does not yield it.
    virtual bool isScratch(const Node&, std::size_t /*slot*/) const { return false; }

    /// The same computation in ONNX, with the same names for the values of the main graph. Refuses with all that has no
    /// counterpart.
    virtual Model toOnnx(const Model& model, const std::stop_token& stop) const;

    bool isConstant(const Node& node) const { return node.inputs.empty() && kindOf(node.op) == OperatorKind::Constant; }
};

/// "forward", "backward" or "optimizer".
std::string_view nameOf(Role role);

/// The name of one of a node's inputs or outputs. The schema may be null.
std::string slotNameIn(const Dialect& dialect, const Node& node, const Schema* schema, bool isOutput, std::size_t slot);

/// The tensor behind a weight or the output of a constant node.
inline TensorPtr constantOf(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    return value.producer ? model.dialect->constantOf(model.node(value.producer)) : value.weight;
}

/// Whether a value is a weight or comes from a constant node.
inline bool isStored(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    return value.producer ? model.dialect->isConstant(model.node(value.producer)) : value.weight != nullptr;
}

/// Whether a node is a constant that is drawn inside its readers, with no box of its own.
inline bool isFolded(const Model& model, const Node& node) {
    if (!model.dialect->isConstant(node) || node.outputs.size() != 1 || !node.outputs[0])
        return false;
    const Value& value = model.value(node.outputs[0]);
    return value.isRead() && !std::ranges::contains(value.outputOf, node.graph);
}

} // namespace netwright

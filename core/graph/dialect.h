#pragma once

#include "core/graph/fact.h"
#include "core/graph/model.h"
#include "core/graph/quantization.h"
#include "core/graph/schema.h"

#include <algorithm>
#include <stop_token>

namespace netwright {

/// A coarse family of operators, which gives a node its colour.
enum class OperatorKind { Layer, Normalization, Activation, Pooling, Movement, Arithmetic, Control, Constant, Other };

/// A line of descriptive text from a file, such as its producer or a metadata entry.
struct Property {
    std::string name;
    std::string value;
};

/// An entry in a file's list of operators. It has no node if it only stands for a port or a weight.
struct Listed {
    NodeId node;
    std::string type;
};

/// What neutral code must know of an operator, so that it need not know its name.
struct OperatorTraits {
    /// It takes a count and a condition before what it carries, and its body gives a condition back.
    bool loops = false;
    bool quantizes = false;
    bool dequantizes = false;
    /// It gives the numbers of its input, at most in another type.
    bool passesOn = false;
    /// These two work from sizes alone, but make data of them.
    bool countsUp = false;
    bool broadcasts = false;
    /// The numbers in its inputs decide how large its result is, which may be far larger than they are.
    bool grows = false;
    /// It finds the inputs and outputs of its subgraphs by their names, so those must stay.
    bool knowsSubgraphsByName = false;
};

/// An input's integers pick rows of another input, along an axis that may count from the end.
struct TableLookup {
    std::size_t table = 0;
    std::int64_t axis = 0;
};

/// The base of what only some dialects offer. See abilities.h.
class Ability {
public:
    virtual ~Ability() = default;
};

/// What the operators of one format mean. How its files are read and written is its Format, in core/formats.
/// Implementations have no mutable state of their own and are used from any thread.
class Dialect {
public:
    virtual ~Dialect() = default;

    /// Null if it does not have it.
    template <class Wanted>
    const Wanted* ability() const {
        return dynamic_cast<const Wanted*>(this);
    }

    virtual std::string_view name() const = 0;
    /// Its files are only read, so its models take no edits.
    virtual bool isReadOnly() const { return false; }
    virtual std::vector<Property> properties(const Model& model) const = 0;
    virtual std::vector<Property> properties(const Node& node) const = 0;
    /// The modules that a node was exported from, outermost first, as far as its name or metadata tells.
    virtual std::vector<std::string> scopeOf(const Node& node) const = 0;

    /// Whether images, and the filters over them, have their channels on the last axis.
    virtual bool hasChannelsLast() const { return false; }
    virtual OperatorKind kindOf(const Operator& op) const = 0;
    virtual OperatorTraits traitsOf(const Operator&) const { return {}; }
    /// The tensor that a constant node holds, if it is known without a call's attributes.
    virtual TensorPtr constantOf(const Node&) const { return nullptr; }
    /// Whether this input only tells the operator what shape to give its data.
    virtual bool isShapeTarget(const Node&, int /*slot*/) const { return false; }
    /// Whether a node looks at the shapes of its inputs, and never at their data.
    virtual bool readsOnlyShapes(const Node&) const { return false; }
    virtual std::optional<TableLookup> lookupBy(const Node&, int /*slot*/) const { return std::nullopt; }
    /// Whether an output is a by-product or a handle, and no result: a run does not yield it.
    virtual bool isScratch(const Node&, std::size_t /*slot*/) const { return false; }
    /// Of a value that holds codes, or the real numbers that they are made from or into.
    virtual std::optional<Quantization> quantizationOf(const Model&, ValueId) const { return std::nullopt; }
    virtual Operator identity() const = 0;

    /// Null for an operator that the format does not define in these opsets.
    virtual const Schema* schema(const Operator& op, const Opsets& opsets) const = 0;
    /// The operators of these opsets, by name.
    virtual std::vector<const Schema*> operators(const Opsets& opsets) const = 0;
    /// Whether the operators of a domain are all known, so that another name in it is a mistake.
    virtual bool knowsAllOf(const std::string& /*domain*/) const { return false; }
    /// Checks one node against its schema and works out its outputs.
    virtual InferenceResult infer(const InferenceRequest& request) const = 0;

    /// Whether it changes state that outlasts a run, and so is needed whatever reads it.
    virtual bool hasEffects(const Model&, const Node&) const { return false; }
    /// Whether functions are further ways into the model, and so are needed though nothing calls them.
    virtual bool hasFunctionsAsEntryPoints() const { return false; }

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

    /// Writes the model and its companion files, all or not at all. core/formats/saving.h offers more control.
    void save(const Model& model, const Path& target, const std::stop_token& stop) const;

    bool isConstant(const Node& node) const { return node.inputs.empty() && kindOf(node.op) == OperatorKind::Constant; }
};

/// The name of one of a node's inputs or outputs. The schema may be null.
std::string slotNameIn(const Dialect& dialect, const Node& node, const Schema* schema, bool isOutput, std::size_t slot);

/// The tensor behind a weight or the output of a constant node.
inline TensorPtr constantOf(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    return value.producer ? model.dialect->constantOf(model.node(value.producer)) : value.weight;
}

/// The same, with a quantised model's codes turned into the numbers that they stand for.
TensorPtr dequantizedConstantOf(const Model& model, ValueId id);

/// Whether a value is a weight or comes from a constant node.
inline bool isStored(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    return value.producer ? model.dialect->isConstant(model.node(value.producer)) : value.weight != nullptr;
}

/// Whether a value is an input or an output of a subgraph whose node finds those by their names.
inline bool isKnownByName(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    const Graph* graph = model.find(value.graph);
    return graph && graph->owner && ((value.isInput && !value.weight) || !value.outputOf.empty()) &&
           model.dialect->traitsOf(model.node(graph->owner).op).knowsSubgraphsByName;
}

/// Whether a node is a constant that is drawn inside its readers, with no box of its own.
inline bool isFolded(const Model& model, const Node& node) {
    if (!model.dialect->isConstant(node) || node.outputs.size() != 1 || !node.outputs[0])
        return false;
    const Value& value = model.value(node.outputs[0]);
    return value.isRead() && !std::ranges::contains(value.outputOf, node.graph);
}

} // namespace netwright

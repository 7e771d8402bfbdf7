#pragma once

#include "core/base/error.h"
#include "core/graph/channels.h"
#include "core/graph/dialect.h"

/// What only some formats can do. A dialect opts in to one by deriving from it too, and an edit lists those that it
/// needs. `lack` ends a sentence that starts with the name of a format that does not have it.
namespace netwright {

/// A node to carry into another opset.
struct TranslationRequest {
    const Node* node = nullptr;
    /// Null for a hole.
    std::vector<const Fact*> inputs;
    std::vector<const Fact*> outputs;
};

class HasOpsets : public Ability {
public:
    static constexpr std::string_view lack = "files have no place for opsets.";

    /// The newest version of a domain that the format defines, or nothing for other people's domains.
    virtual std::optional<std::int64_t> newestVersion(const std::string& domain) const = 0;
    /// The lowest format version that may hold this opset.
    virtual std::int64_t formatVersionFor(const Opset& opset) const = 0;
    /// Whether this format version makes every weight an input too.
    virtual bool listsWeightsAsInputs(std::int64_t formatVersion) const = 0;
    /// For each request, the nodes that replace it when the default domain moves between these versions, or nothing
    /// if it can stay. A replacement's main graph has a port for each input and output of the node that is not a hole.
    /// Refuses a node that cannot be expressed.
    virtual std::vector<std::optional<Model>> translate(std::span<const TranslationRequest> requests, std::int64_t from,
                                                        std::int64_t to) const = 0;
};

class HasMetadata : public Ability {
public:
    static constexpr std::string_view lack = "files have no place for metadata.";

    /// Adds another model's metadata to `model`'s. An entry that disagrees with one there goes in under `prefix`.
    virtual void mergeProperties(Model& model, const Model& other, const std::string& prefix) const = 0;
    /// Changes or adds one of the model's properties; an empty value removes it. Refuses one that cannot be changed.
    virtual void setProperty(Model& model, const Property& property) const = 0;
};

class HasConstantNodes : public Ability {
public:
    static constexpr std::string_view lack = "models have no constant nodes.";

    /// An unwired node that yields `tensor`.
    virtual Node constantNode(TensorPtr tensor) const = 0;
};

class PrunesChannels : public Ability {
public:
    static constexpr std::string_view lack =
        "models cannot have their channels pruned. Convert the model to ONNX first.";

    virtual ChannelRule channelRuleOf(const InferenceRequest& request, std::span<const Type> results) const = 0;
    /// What must change in a node, besides its weights, once channels are gone.
    virtual std::vector<Adjustment> adjustToChannels(const InferenceRequest& request, std::span<const Type> results,
                                                     const CountKept& kept) const = 0;
};

class CountsOperations : public Ability {
public:
    static constexpr std::string_view lack = "models have no sizes to count operations by.";

    /// How often a node runs its subgraph, unless a condition ends that sooner. Nothing if it cannot be told.
    virtual std::optional<std::int64_t> countRounds(const InferenceRequest&) const { return std::nullopt; }
    /// For a node whose inputs and first output have numbers for all sizes. Nothing if it cannot be told.
    virtual std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request,
                                                                 const Type& result) const = 0;
};

class HasChoices : public Ability {
public:
    static constexpr std::string_view lack = "models have no choices to decide.";

    /// What an undecided choice of a search space may become. Nothing for any other node.
    virtual std::vector<std::string> candidatesOf(const Model& model, const Node& node) const = 0;
    /// Decides it, and all that are tied to it, for the candidates at these positions.
    virtual void decide(Model& model, NodeId choice, std::span<const std::size_t> chosen) const = 0;
};

/// What a node does in a graph that trains.
enum class Role { Forward, Backward, Optimizer };

class MarksTraining : public Ability {
public:
    static constexpr std::string_view lack =
        "graphs do not mark the nodes that only train. Prune the model to the outputs that you need.";

    virtual Role roleOf(const Model& model, const Node& node) const = 0;
    /// Its attributes for inference, if they are others than for training.
    virtual std::optional<std::vector<Attribute>> inTestMode(const Node& node) const = 0;
};

/// Graphs beside the main one that train it, and know its values by name.
class HasTrainingGraphs : public Ability {
public:
    static constexpr std::string_view lack = "files have no place for training graphs.";

    virtual std::vector<ValueId> valuesUsedInTraining(const Model& model) const = 0;
    /// Returns whether there were any.
    virtual bool dropTrainingGraphs(Model& model) const = 0;
};

class ConvertsToOnnx : public Ability {
public:
    static constexpr std::string_view lack = "models cannot be converted to ONNX, or run.";

    /// The same computation, with the same names for the values of the main graph. Refuses with all that has no
    /// counterpart.
    virtual Model toOnnx(const Model& model, const std::stop_token& stop) const = 0;
};

struct StoresWeights : Ability {
    static constexpr std::string_view lack = "graphs hold no weights.";
};

struct StoresNodeNames : Ability {
    static constexpr std::string_view lack = "files have no place for the names of nodes.";
};

struct StoresPriorities : Ability {
    static constexpr std::string_view lack = "files have no place for priorities.";
};

struct StoresInputShapes : Ability {
    static constexpr std::string_view lack = "files have no place for shapes.";
};

struct StoresInnerShapes : Ability {
    static constexpr std::string_view lack = "files have no place for the shapes of inner values.";
};

/// Its files hold tensors and no graph. Each is given a node of its own, so that it can be listed, found and compared.
struct HoldsOnlyWeights : Ability {};

/// For edits that know operators by ONNX's names.
struct HasOnnxOperators : Ability {
    static constexpr std::string_view lack = "models must be converted to ONNX for this.";
};

/// Why a model of this format cannot be edited or saved, or nothing.
std::string whyReadOnly(const Dialect& dialect);

/// Why a dialect does not meet it, or nothing.
using Requirement = std::string (*)(const Dialect&);

template <class Needed>
std::string need(const Dialect& dialect) {
    return dialect.ability<Needed>() ? "" : std::string(dialect.name()) + " " + std::string(Needed::lack);
}

/// Refuses a model whose format does not have it.
template <class Needed>
const Needed& abilityOf(const Model& model) {
    if (const auto* found = model.dialect->ability<Needed>())
        return *found;
    throw Refusal(need<Needed>(*model.dialect));
}

// These have an answer for every format.
std::optional<std::int64_t> newestVersionIn(const Model& model, const std::string& domain);
std::int64_t formatVersionFor(const Model& model, const Opset& opset);
bool listsWeightsAsInputs(const Model& model);
std::vector<std::string> candidatesIn(const Model& model, const Node& node);
Role roleIn(const Model& model, const Node& node);

/// These refuse a format that cannot.
Model convertToOnnx(const Model& model, const std::stop_token& stop = {});
Node constantNodeFor(const Model& model, TensorPtr tensor);

/// "forward", "backward" or "optimizer".
std::string_view nameOf(Role role);

} // namespace netwright

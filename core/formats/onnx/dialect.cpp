#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/operators.h"
#include "core/formats/onnx/protos.h"
#include "core/graph/abilities.h"

#include "core/formats/onnx/rules/rules.h"
#include "core/formats/onnx/training_info.h"
#include "core/graph/onnx/quantizers.h"
#include <algorithm>
#include <array>
#include <map>

namespace netwright::onnx_format {
namespace {

template <class Message>
void addDocAndMetadata(const Message& message, std::vector<Property>& properties) {
    properties.push_back({"description", message.doc_string()});
    for (const auto& entry : message.metadata_props())
        if (entry.key() != priorityKey)
            properties.push_back({entry.key(), entry.value()});
    std::erase_if(properties, [](const Property& property) { return property.value.empty(); });
}

/// Nodes refer to them by name.
void mergeDeviceConfigurations(onnx::ModelProto& model, const onnx::ModelProto& other) {
    for (const auto& theirs : other.configuration()) {
        const auto own =
            std::ranges::find(model.configuration(), theirs.name(), [](const auto& one) { return one.name(); });
        if (own == model.configuration().end())
            *model.add_configuration() = theirs;
        else if (recordOf(*own) != recordOf(theirs))
            refuse("Both models have a device configuration '{}', and they differ.", theirs.name());
    }
}

class Onnx final : public Dialect,
                   public HasOpsets,
                   public HasMetadata,
                   public HasConstantNodes,
                   public PrunesChannels,
                   public CountsOperations,
                   public HasTrainingGraphs,
                   public ConvertsToOnnx,
                   public StoresWeights,
                   public StoresNodeNames,
                   public StoresPriorities,
                   public StoresInputShapes,
                   public StoresInnerShapes,
                   public HasOnnxOperators {
public:
    std::string_view name() const override { return "ONNX"; }

    std::vector<Property> properties(const Model& model) const override {
        const auto proto = restored<onnx::ModelProto>(model.record);
        std::vector<Property> found{
            {"IR version", std::to_string(model.formatVersion)},
            {"producer", std::string(trimmed(proto.producer_name() + " " + proto.producer_version()))},
            {"domain", proto.domain()},
            {"model version", proto.model_version() == 0 ? "" : std::to_string(proto.model_version())}};
        addDocAndMetadata(proto, found);
        return found;
    }

    std::vector<Property> properties(const Node& node) const override {
        std::vector<Property> found;
        addDocAndMetadata(restored<onnx::NodeProto>(node.record), found);
        return found;
    }

    void mergeProperties(Model& model, const Model& other, const std::string& prefix) const override {
        auto proto = restored<onnx::ModelProto>(model.record);
        std::map<std::string, std::string> present;
        for (const auto& entry : proto.metadata_props())
            present.emplace(entry.key(), entry.value());
        const auto theirs = restored<onnx::ModelProto>(other.record);
        mergeDeviceConfigurations(proto, theirs);
        for (auto entry : theirs.metadata_props()) {
            while (present.contains(entry.key()) && present[entry.key()] != entry.value())
                entry.set_key(prefix + entry.key());
            if (present.emplace(entry.key(), entry.value()).second)
                *proto.add_metadata_props() = std::move(entry);
        }
        model.record = recordOf(proto);
    }

    std::vector<std::string> scopeOf(const Node& node) const override {
        std::vector<std::string> scope = split(node.name, '/');
        // PyTorch's dynamo exporter writes ": Net/layer1: Sequential/layer1.0: Block/relu: aten.relu".
        if (node.record.bytes().contains("namespace"))
            for (const Property& property : properties(node))
                if (property.name == "namespace") {
                    scope = split(property.value, '/');
                    for (std::string& part : scope)
                        part.erase(std::min(part.find(':'), part.size()));
                    std::erase(scope, "");
                }
        if (!scope.empty())
            scope.pop_back();
        return scope;
    }

    void setProperty(Model& model, const Property& property) const override {
        const auto& [name, value] = property;
        auto proto = restored<onnx::ModelProto>(model.record);
        auto& entries = *proto.mutable_metadata_props();
        const auto entry = std::ranges::find(entries, name, [](const auto& stored) { return stored.key(); });
        if (entry != entries.end()) {
            value.empty() ? void(entries.erase(entry)) : entry->set_value(value);
        } else if (name == "IR version") {
            refuse("The IR version has an edit of its own, Set IR Version.");
        } else if (name == "model version") {
            if (!value.empty() && !parseInteger(value))
                refuse("The model version must be a whole number, not '{}'.", value);
            proto.set_model_version(parseInteger(value).value_or(0));
        } else if (name == "producer") {
            proto.set_producer_name(value);
            proto.clear_producer_version();
        } else if (name == "domain" || name == "description") {
            name == "domain" ? proto.set_domain(value) : proto.set_doc_string(value);
        } else if (!value.empty()) {
            entries.Add()->set_key(name);
            entries.rbegin()->set_value(value);
        }
        model.record = recordOf(proto);
    }

    OperatorKind kindOf(const Operator& op) const override { return kindOfOperator(op); }

    OperatorTraits traitsOf(const Operator& op) const override {
        constexpr auto growing = std::to_array<std::string_view>(
            {"ConstantOfShape", "Expand", "Loop", "OneHot", "Pad", "Range", "Resize", "Tile", "Upsample"});
        return {.loops = op.type == "Loop",
                .quantizes = op.type == "QuantizeLinear" || op.type == "DynamicQuantizeLinear",
                .dequantizes = op.type == "DequantizeLinear",
                .passesOn = op.type == "Identity" || op.type == "Cast",
                .countsUp = op.type == "Range",
                .broadcasts = op.type == "Expand",
                .grows = std::ranges::contains(growing, op.type),
                .knowsSubgraphsByName = !op.domain.empty()};
    }

    TensorPtr constantOf(const Node& node) const override {
        if (!isConstant(node) || node.attributes.size() != 1)
            return nullptr;
        const AttributeValue& value = node.attributes.front().value;
        const auto integers = itemsOf<std::int64_t>(value);
        const auto reals = itemsOf<double>(value);
        switch (netwright::kindOf(value)) {
        case AttributeKind::Tensor: return std::get<TensorPtr>(value);
        case AttributeKind::Integer: return makeTensor({}, integers);
        case AttributeKind::Integers: return makeTensor({std::ssize(integers)}, integers);
        case AttributeKind::Real: return makeTensor(ElementType::Float32, {}, reals);
        case AttributeKind::Reals: return makeTensor(ElementType::Float32, {std::ssize(reals)}, reals);
        default: return nullptr;
        }
    }

    bool isShapeTarget(const Node& node, int slot) const override {
        return slot == 1 && node.op.type == "Reshape" && node.op.domain.empty();
    }

    bool readsOnlyShapes(const Node& node) const override {
        return node.op.domain.empty() && (node.op.type == "Shape" || node.op.type == "Size");
    }

    std::optional<TableLookup> lookupBy(const Node& node, int slot) const override {
        if (node.op.type.starts_with("Gather") && slot == 1) {
            const Attribute* axis = findAttribute(node.attributes, node.op.domain.empty() ? "axis" : "gather_axis");
            const auto* number = axis ? std::get_if<std::int64_t>(&axis->value) : nullptr;
            return TableLookup{0, number ? *number : 0};
        }
        // The ids of words, segments and positions.
        if (node.op.type.ends_with("EmbedLayerNormalization") && (slot == 0 || slot == 1))
            return TableLookup{slot == 0 ? 2UZ : 4UZ};
        return std::nullopt;
    }

    std::optional<Quantization> quantizationOf(const Model& model, ValueId value) const override {
        return quantizationAround(model, value);
    }

    Operator identity() const override { return {"Identity"}; }

    Node constantNode(TensorPtr tensor) const override {
        const char* name = tensor->isSparse() ? "sparse_value" : "value";
        return {.op = {"Constant"}, .attributes = {{name, std::move(tensor)}}};
    }

    const Schema* schema(const Operator& op, const Opsets& opsets) const override { return findSchema(op, opsets); }
    std::vector<const Schema*> operators(const Opsets& opsets) const override { return allSchemas(opsets); }
    bool knowsAllOf(const std::string& domain) const override { return domain == "com.microsoft"; }

    void mend(const Model& before, Model& after) const override { renameInTrainingInfo(before, after); }
    void checkEdited(const Model& before, const Model& after) const override { checkTrainingInfo(before, after); }
    std::vector<ValueId> valuesUsedInTraining(const Model& model) const override {
        return onnx_format::valuesUsedInTraining(model);
    }
    bool dropTrainingGraphs(Model& model) const override { return dropTrainingInfo(model); }

    std::optional<std::int64_t> newestVersion(const std::string& domain) const override { return newestOpset(domain); }

    std::int64_t formatVersionFor(const Opset& opset) const override {
        // The first opset that was released with IR version 4, 5, 6 and so on.
        constexpr std::array firstOpsets{9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
        const auto reached = [&](int first) { return opset.domain.empty() && opset.version >= first; };
        return 3 + std::ranges::count_if(firstOpsets, reached);
    }

    bool listsWeightsAsInputs(std::int64_t formatVersion) const override { return formatVersion < 4; }

    InferenceResult infer(const InferenceRequest& request) const override { return inferNode(request); }

    std::optional<std::int64_t> countRounds(const InferenceRequest& request) const override {
        return onnx_format::countRounds(request);
    }

    std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request,
                                                         const Type& result) const override {
        return onnx_format::countMultiplyAccumulates(request, result);
    }

    ChannelRule channelRuleOf(const InferenceRequest& request, std::span<const Type> results) const override {
        return onnx_format::channelRuleOf(request, results);
    }

    std::vector<Adjustment> adjustToChannels(const InferenceRequest& request, std::span<const Type> results,
                                             const CountKept& kept) const override {
        return onnx_format::adjustToChannels(request, results, kept);
    }

    std::vector<std::optional<Model>> translate(std::span<const TranslationRequest> requests, std::int64_t from,
                                                std::int64_t to) const override {
        return translateNodes(requests, from, to);
    }

    Model toOnnx(const Model& model, const std::stop_token&) const override { return model; }
};

} // namespace

const Dialect& dialect() {
    static const Onnx instance;
    return instance;
}

} // namespace netwright::onnx_format

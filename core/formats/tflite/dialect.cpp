#include "core/formats/plain_dialect.h"
#include "core/formats/tflite/operators.h"
#include "core/formats/tflite/tensors.h"
#include "core/formats/tflite/tflite.h"
#include "core/graph/tensor_data.h"

#include <flatbuffers/flexbuffers.h>

#include <ranges>

namespace netwright::tflite_format {
namespace {

constexpr std::int64_t longestShown = 2000;

std::string describeBytes(const Blob& bytes) {
    std::string content = bytes.size() > longestShown ? "" : bytes.read();
    content.erase(content.find_last_not_of('\0') + 1);
    return !content.empty() && looksLikeText(content) ? content : humanBytes(bytes.size());
}

/// A custom operator's options are usually a FlexBuffer.
std::string describeCustomOptions(const std::vector<std::uint8_t>& bytes) {
    if (std::ssize(bytes) > longestShown || bytes.empty() || !flexbuffers::VerifyBuffer(bytes.data(), bytes.size()) ||
        !flexbuffers::GetRoot(bytes).IsMap())
        return humanBytes(std::ssize(bytes));
    return flexbuffers::GetRoot(bytes).ToString();
}

class TensorFlowLite final : public PlainDialect,
                             public HasMetadata,
                             public CountsOperations,
                             public ConvertsToOnnx,
                             public StoresWeights,
                             public StoresInputShapes {
public:
    std::string_view name() const override { return "TensorFlow Lite"; }
    bool hasChannelsLast() const override { return true; }
    bool hasFunctionsAsEntryPoints() const override { return true; }

    std::vector<Property> properties(const Model& model) const override {
        const Json record = jsonIn(model.record);
        std::vector<Property> all{
            {"description", record.value("description", "")},
            {"signature",
             joined(flat::listIn(jsonIn(model.graph(model.root).record), "signatures").get<std::vector<std::string>>(),
                    ", ")},
            {"attached files", listed(record.at("attached").get<std::vector<std::string>>())}};
        for (const auto& [entry, bytes] : std::views::zip(record.at("metadata"), model.recordTensors))
            all.push_back({entry.value("name", "metadata"), describeBytes(bytes->data)});
        return withoutEmpty(std::move(all));
    }

    std::vector<Property> properties(const Node& node) const override {
        const Json record = jsonIn(node.record);
        if (record.value("type", "") != node.op.qualified())
            return {};
        return withoutEmpty(
            {{"version", std::to_string(record.at("code").value("version", 1))},
             {"options",
              record.contains("custom_options") ? describeCustomOptions(record["custom_options"].get_binary()) : ""}});
    }

    void mergeProperties(Model&, const Model& other, const std::string&) const override {
        if (other.recordTensors.back()->data.size() > 0)
            refuse("The other model has attached files, which describe it alone and would be lost.");
    }

    void setProperty(Model& model, const Property& property) const override {
        Json record = jsonIn(model.record);
        Json& entries = record["metadata"];
        const auto position = std::ranges::find(entries, property.name,
                                                [](const Json& entry) { return entry.value("name", "metadata"); }) -
                              entries.begin();
        if (property.name == "description") {
            record["description"] = property.value;
        } else if (property.name == "signature" || property.name == "attached files") {
            refuse("The {} cannot be changed.", property.name);
        } else {
            if (position < std::ssize(entries)) {
                entries.erase(position);
                model.recordTensors.erase(model.recordTensors.begin() + position);
            }
            if (!property.value.empty()) {
                entries.insert(entries.begin() + position, Json{{"name", property.name}});
                model.recordTensors.insert(model.recordTensors.begin() + position, bytesAsTensor(Blob(property.value)));
            }
        }
        model.record = recordOf(record);
    }

    /// There is no operator that only copies.
    Operator identity() const override { return {"RESHAPE"}; }
    OperatorTraits traitsOf(const Operator& op) const override {
        return {.quantizes = op.type == "QUANTIZE",
                .dequantizes = op.type == "DEQUANTIZE" || op.type == "DENSIFY",
                .passesOn = op.type == "CAST",
                .countsUp = op.type == "RANGE",
                .broadcasts = op.type == "BROADCAST_TO"};
    }
    bool isShapeTarget(const Node& node, int slot) const override { return slot == 1 && node.op.type == "RESHAPE"; }
    bool readsOnlyShapes(const Node& node) const override { return node.op.type == "SHAPE"; }
    std::optional<TableLookup> lookupBy(const Node& node, int slot) const override {
        if (node.op.type == "EMBEDDING_LOOKUP" && slot == 0)
            return TableLookup{1};
        return node.op.type.starts_with("GATHER") && slot == 1
                   ? std::optional(TableLookup{0, NodeSettings(node).integer("axis")})
                   : std::nullopt;
    }
    std::optional<Quantization> quantizationOf(const Model& model, ValueId value) const override {
        return quantizationIn(model, value);
    }
    bool hasEffects(const Model& model, const Node& node) const override {
        return !node.outputs.empty() && isStateToken(model, node.outputs.back());
    }

    std::string captionOf(const Node& node) const override {
        const std::string caption =
            NodeSettings(node).string(node.op.type == "STABLEHLO_COMPOSITE" ? "name" : "fused_activation_function");
        return caption == "NONE" ? "" : caption;
    }

    InferenceResult infer(const InferenceRequest& request) const override {
        const Node& node = request.node;
        InferenceResult inferred = Lowering::infer(request, std::bind_front(lower, nullptr));
        inferred.schemaViolation = table().findMissingInput(node);
        // The rules compute on real numbers, and only the file knows which type these two give.
        const std::size_t data = node.op.type == "SPLIT" ? 1 : node.op.type == "TRANSPOSE_CONV" ? 2 : 0;
        const ElementType given = data < request.inputs.size() && request.inputs[data]
                                      ? request.inputs[data]->type.element
                                      : ElementType::Unknown;
        const auto hasCodes = [](const Fact* input) { return input && holdsCodes(input->type.element); };
        for (Fact& output : inferred.outputs)
            if (node.op.type == "QUANTIZE" || (node.op.type == "CAST" && !NodeSettings(node).has("out_data_type")))
                output = {{output.type.kind, ElementType::Unknown, output.type.shape}};
            else if (isFloating(output.type.element) && std::ranges::any_of(request.inputs, hasCodes) &&
                     node.op.type != "DEQUANTIZE" && !isFloating(given))
                output = {{output.type.kind, keepsTypeOfCodes(node) && holdsCodes(given) ? given : ElementType::Unknown,
                           output.type.shape}};
        return inferred;
    }

    std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type&) const override {
        return Lowering::countMultiplyAccumulates(request, std::bind_front(lower, nullptr));
    }

    Model toOnnx(const Model& model, const std::stop_token& stop) const override {
        return Lowering::convert(model, std::bind_front(lower, &model), stop, Lowering::Stated::Sizes);
    }

    /// A new value that only moves or clips codes takes their scale. No other scale can be guessed.
    void mend(const Model& before, Model& after) const override {
        for (const NodeId id : after.allNodes()) {
            const Node node = after.node(id);
            const auto steps = !node.inputs.empty() && node.inputs[0] && !before.find(id)
                                   ? quantizationIn(after, node.inputs[0])
                                   : std::nullopt;
            for (const ValueId output :
                 steps&& node.op.type != "DEQUANTIZE" && !readsOnlyShapes(node) && !node.op.type.starts_with("ARG_")
                     ? node.outputs
                     : std::vector<ValueId>()) {
                if (!output || !after.value(output).record.empty())
                    continue;
                if (!keepsScale(node))
                    refuse("{} would give codes whose scale only calibration could find. Add it to the float model, "
                           "and quantise again.",
                           node.op.type);
                const Json source = jsonIn(after.value(node.inputs[0]).record);
                after.setRecord(output, recordOf(Json{{"type", source.value("type", 0)},
                                                      {"quantization", source.at("quantization")}}));
            }
        }
        PlainDialect::mend(before, after);
    }

    void checkEdited(const Model&, const Model& after) const override { checkSavable(after); }

private:
    const OperatorTable& table() const override { return operatorTable(); }

    bool keepsScale(const Node& node) const {
        return kindOf(node.op) == OperatorKind::Movement || node.op.type.starts_with("RELU") ||
               node.op.type.ends_with("_POOL_2D") || node.op.type.starts_with("RESIZE_");
    }
    bool keepsTypeOfCodes(const Node& node) const {
        return keepsScale(node) || kindOf(node.op) == OperatorKind::Arithmetic;
    }
};

} // namespace

const Dialect& dialect() {
    static const TensorFlowLite instance;
    return instance;
}

Format format() {
    return {.id = "tflite",
            .dialect = dialect,
            .kinds = {{"TensorFlow Lite", {"*.tflite", "*.lite"}}},
            .recognises = [](std::string_view start) { return start.size() >= 8 && start.substr(4, 4) == "TFL3"; },
            .read = read,
            .planSave = planFiles};
}

} // namespace netwright::tflite_format

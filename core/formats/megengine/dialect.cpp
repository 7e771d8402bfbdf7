#include "core/formats/megengine/layouts.h"
#include "core/formats/megengine/megengine.h"
#include "core/formats/megengine/operators.h"
#include "core/formats/megengine/save.h"
#include "core/formats/node_settings.h"
#include "core/formats/plain_dialect.h"
#include "core/graph/abilities.h"

#include <array>

namespace netwright::megengine_format {
namespace {

class MegEngine final : public PlainDialect,
                        public HasConstantNodes,
                        public CountsOperations,
                        public MarksTraining,
                        public ConvertsToOnnx,
                        public StoresWeights,
                        public StoresNodeNames,
                        public StoresPriorities,
                        public StoresInputShapes {
public:
    std::string_view name() const override { return "MegEngine"; }

    std::vector<Property> properties(const Model& model) const override {
        const Json record = jsonIn(model.record);
        const std::string wrapper = bytesIn(record.at("wrapper"));
        return withoutEmpty(
            {{"container", std::array{"MGBS", "MGBC", "mgv2"}.at(record.at("container"))},
             {"version field", std::to_string(record.at("graph").value("version", 0U))},
             {"test cases",
              wrapper.empty() ? "" : humanBytes(std::ssize(record.at("tail").get_binary())) + ", kept as they are"},
             {"user info", record.at("graph").value("metadata", Json::object()).value("user_info", "")}});
    }

    std::vector<Property> properties(const Node& node) const override {
        const Json op = jsonIn(node.record);
        std::vector<Property> all;
        for (const Json& device : op.value("devices", Json::array()))
            all.push_back({"device", device.value("locator", "")});
        for (const Json& parameters : op.value("further", Json::array()))
            for (const Attribute& attribute : attributesIn(parameters))
                all.push_back({attribute.name, describe(attribute.value)});
        return withoutEmpty(std::move(all));
    }

    Operator identity() const override { return {"Identity"}; }
    TensorPtr constantOf(const Node& node) const override {
        return isConstant(node) ? NodeSettings(node).tensor("value") : nullptr;
    }
    Node constantNode(TensorPtr tensor) const override {
        return {.op = {"ImmutableTensor"}, .attributes = {{"value", std::move(tensor)}}};
    }
    bool isShapeTarget(const Node& node, int slot) const override { return slot == 1 && node.op.type == "Reshape"; }
    bool readsOnlyShapes(const Node& node) const override { return node.op.type == "GetVarShape"; }

    bool isScratch(const Node& node, std::size_t slot) const override {
        const Json names = slot == 0 ? Json() : jsonIn(node.record).value("output_names", Json());
        const bool isWorkspace = slot < names.size() && names[slot].get<std::string>().ends_with("workspace");
        return isWorkspace || (slot > 0 && hasResultLast(node.op)) || table().isByProduct(node.op, slot);
    }

    std::string captionOf(const Node& node) const override {
        const std::string& type = node.op.type;
        const bool hasMode = type.starts_with("Elemwise") || type.ends_with("Pooling") || type == "Reduce";
        const Node whole = withDefaults(node);
        return NodeSettings(whole).string(hasMode ? "mode" : "dtype");
    }

    Role roleOf(const Model&, const Node& node) const override {
        // ConvolutionBackwardData is also how a transposed convolution is written.
        const bool isGradient =
            node.op.type.contains("Backward") && !node.op.type.starts_with("ConvolutionBackwardData");
        return node.op.type == "AddUpdate" ? Role::Optimizer : isGradient ? Role::Backward : Role::Forward;
    }

    std::optional<std::vector<Attribute>> inTestMode(const Node& node) const override {
        if (node.op.type != "BatchNorm" || node.inputs.size() != 5 ||
            NodeSettings(node).string("fwd_mode") == "INFERENCE")
            return std::nullopt;
        std::vector<Attribute> attributes = node.attributes;
        std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "fwd_mode"; });
        attributes.push_back({"fwd_mode", "INFERENCE"});
        return attributes;
    }

    InferenceResult infer(const InferenceRequest& request) const override {
        InferenceResult inferred = Lowering::infer(request, std::bind_front(lower, nullptr));
        inferred.schemaViolation = table().findMissingInput(request.node);
        return inferred;
    }
    std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type&) const override {
        return Lowering::countMultiplyAccumulates(request, std::bind_front(lower, nullptr));
    }
    Model toOnnx(const Model& model, const std::stop_token& stop) const override {
        return Lowering::convert(model, std::bind_front(lower, &model), stop);
    }

    std::vector<Listed> listingOf(const Model& model) const override { return listOperators(model); }
    void checkEdited(const Model&, const Model& after) const override { checkSavable(after); }

private:
    const OperatorTable& table() const override { return operatorTable(); }
};

} // namespace

const Dialect& dialect() {
    static const MegEngine instance;
    return instance;
}

} // namespace netwright::megengine_format

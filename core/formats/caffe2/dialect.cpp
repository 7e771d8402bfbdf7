#include "core/formats/blob_names.h"
#include "core/formats/caffe2/caffe2.h"
#include "core/formats/caffe2/files.h"
#include "core/formats/caffe2/operators.h"
#include "core/formats/caffe2/save.h"
#include "core/formats/caffe2/weights.h"
#include "core/formats/plain_dialect.h"
#include "core/graph/abilities.h"

#include <algorithm>
#include <array>
#include <utility>

namespace netwright::caffe2_format {
namespace {

std::string describe(const Device& device) {
    constexpr std::array types{"CPU", "CUDA", "MKLDNN", "OpenGL", "OpenCL", "IDEEP", "HIP", "FPGA"};
    const auto type = static_cast<std::size_t>(device.device_type());
    return !device.has_device_type() ? ""
                                     : text("{} {}", type < types.size() ? types.at(type) : "device",
                                            std::max(device.device_id(), device.cuda_gpu_id()));
}

class Caffe2 final : public PlainDialect,
                     public CountsOperations,
                     public MarksTraining,
                     public ConvertsToOnnx,
                     public StoresWeights,
                     public StoresNodeNames {
public:
    std::string_view name() const override { return "Caffe2"; }

    std::vector<Property> properties(const Model& model) const override {
        const Net net = restored<ModelRecord>(model.record).net();
        return withoutEmpty(
            {{"name", net.name()}, {"executor", net.type()}, {"device", describe(net.device_option())}});
    }

    std::vector<Property> properties(const Node& node) const override {
        const Op op = restored<NodeRecord>(node.record).op();
        return withoutEmpty({{"engine", op.engine()},
                             {"device", describe(op.device_option())},
                             {"gradient operator", op.is_gradient_op() ? "yes" : ""},
                             {"debug info", op.debug_info()}});
    }

    OperatorKind kindOf(const Operator& op) const override { return kindOfOperator(op.type); }
    TensorPtr constantOf(const Node& node) const override { return givenBy(node); }
    Operator identity() const override { return {"Copy"}; }
    bool isShapeTarget(const Node& node, int slot) const override { return slot == 1 && node.op.type == "Reshape"; }

    std::optional<TableLookup> lookupBy(const Node& node, int slot) const override {
        return slot == 1 && node.op.type == "Gather" ? std::optional(TableLookup{}) : std::nullopt;
    }

    std::vector<std::string> slotNamesOf(const Node& node, bool outputs) const override {
        const std::size_t controls = outputs ? 0 : controlInputsOf(node);
        const Schema* known = schema(node.op, {});
        std::vector<std::string> names(controls == 0 ? 0 : node.inputs.size(), "control");
        for (std::size_t slot = 0; slot + controls < names.size(); ++slot)
            names[slot] = known ? slotName(known->inputs, slot) : std::to_string(slot);
        return names;
    }

    /// Another operator that is given other inputs does not take the last of them for control inputs.
    void mend(const Model& before, Model& after) const override {
        PlainDialect::mend(before, after);
        for (const NodeId id : after.differenceFrom(before).nodes)
            if (const Node *now = after.find(id), *was = before.find(id);
                now && was && now->op != was->op && controlInputsOf(*now) > 0 &&
                (was->inputs.empty() || now->inputs.back() != was->inputs.back())) {
                auto record = restored<NodeRecord>(now->record);
                record.clear_hidden_input();
                record.mutable_op()->clear_control_input();
                after.setRecord(id, recordOf(record));
            }
    }

    bool isScratch(const Node& node, std::size_t slot) const override {
        if (node.op.type == "Do")
            return slot + 1 == node.outputs.size();
        return isScratchOutput(node.op.type, slot) || (sharesNames(node) && isScopeHandle(node, slot));
    }

    Role roleOf(const Model& model, const Node& node) const override {
        constexpr std::array optimizers{"Adadelta",
                                        "Adagrad",
                                        "Adam",
                                        "AtomicIter",
                                        "Ftrl",
                                        "Iter",
                                        "LearningRate",
                                        "MomentumSGD",
                                        "MomentumSGDUpdate",
                                        "RmsProp",
                                        "SparseAdagrad",
                                        "SparseAdam",
                                        "SparseMomentumSGDUpdate"};
        const auto blobAt = [&](const std::vector<ValueId>& values) {
            return values.empty() || !values[0] ? "" : blobOf(model.value(values[0]).name);
        };
        // WeightedSum is plain arithmetic unless it writes over a weight.
        const bool updates = node.op.type == "WeightedSum" && blobAt(node.inputs) == blobAt(node.outputs) &&
                             !node.inputs.empty() && node.inputs[0] && !model.value(node.inputs[0]).producer;
        if (updates || std::ranges::contains(optimizers, node.op.type))
            return Role::Optimizer;
        // The fill that seeds the loss's gradient has no flag.
        const bool isGradient = restored<NodeRecord>(node.record).op().is_gradient_op() ||
                                blobAt(node.outputs).ends_with("_autogen_grad") ||
                                (node.op.type.ends_with("Gradient") && node.op.type != "StopGradient");
        return isGradient ? Role::Backward : Role::Forward;
    }

    std::optional<std::vector<Attribute>> inTestMode(const Node& node) const override {
        if ((node.op.type != "SpatialBN" && node.op.type != "Dropout") || Settings(node).integer("is_test") != 0)
            return std::nullopt;
        std::vector<Attribute> attributes = node.attributes;
        std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "is_test"; });
        attributes.push_back({"is_test", std::int64_t{1}});
        return attributes;
    }

    InferenceResult infer(const InferenceRequest& request) const override {
        InferenceResult inferred = Lowering::infer(request, lowerPlain);
        inferred.schemaViolation = findViolation(request.node);
        if (!inferred.schemaViolation.empty())
            inferred.shapeConflict.clear();
        return inferred;
    }

    std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type&) const override {
        return Lowering::countMultiplyAccumulates(request, lowerPlain);
    }

    Model toOnnx(const Model& model, const std::stop_token& stop) const override {
        return Lowering::convert(model, std::bind_front(lower, std::cref(model)), stop);
    }

    void checkEdited(const Model& before, const Model& after) const override { checkSavable(before, after); }

private:
    const OperatorTable& table() const override { return operatorTable(); }

    /// What Caffe2 rejects when it creates the operator.
    std::string findViolation(const Node& node) const {
        const Schema* known = table().find(node.op);
        const OperatorKind kind = kindOf(node.op);
        const std::size_t given = node.inputs.size() - controlInputsOf(node);
        // Operators of other kinds have rare optional inputs that the table does not list.
        if (known && (kind == OperatorKind::Activation || kind == OperatorKind::Arithmetic) &&
            !known->inputs.back().variadic && given > known->inputs.size())
            return text("It has {} inputs, but takes {}.", given, known->inputs.size());
        if (node.op.type == "Dropout" && node.outputs.size() == 1 && Settings(node).integer("is_test") == 0)
            return "It needs is_test set to 1, or a second output for its mask.";
        return table().findMissingInput(node);
    }

    /// The last output of a Do that stands in one of the node's nets.
    static bool isScopeHandle(const Node& node, std::size_t slot) {
        const Op op = restored<NodeRecord>(node.record).op();
        return std::cmp_less(slot, op.output_size()) &&
               std::ranges::any_of(node.attributes, [&](const Attribute& attribute) {
                   const auto argument = restored<Arg>(attribute.record);
                   return std::ranges::any_of(argument.n().op(), [&](const Op& inner) {
                       return inner.type() == "Do" && !inner.output().empty() &&
                              *inner.output().rbegin() == op.output(static_cast<int>(slot));
                   });
               });
    }
};

} // namespace

const Dialect& dialect() {
    static const Caffe2 instance;
    return instance;
}

} // namespace netwright::caffe2_format

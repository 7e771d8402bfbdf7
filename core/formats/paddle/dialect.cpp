#include "core/base/numbers.h"
#include "core/formats/paddle/lower.h"
#include "core/formats/paddle/paddle.h"
#include "core/formats/paddle/pir.h"
#include "core/formats/paddle/save.h"
#include "core/formats/paddle/slots.h"
#include "core/formats/paddle/types.h"
#include "core/formats/plain_dialect.h"
#include "core/graph/abilities.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>

namespace netwright::paddle_format {
namespace {

/// A gradient has the type of what it is the gradient of, and an update that of what it updates.
void inferCompanions(const Operation& operation, const InferenceRequest& request, InferenceResult& inferred) {
    const auto typeIn = [&](std::string_view slot, std::size_t index) {
        const std::vector<std::size_t> positions = operation.inputsOf(slot);
        return index < positions.size() && request.inputs[positions[index]] ? request.inputs[positions[index]]->type
                                                                            : Type{};
    };
    const std::span<const std::string> slots = operation.outputSlots();
    inferred.outputs.resize(std::max(inferred.outputs.size(), slots.size()));
    for (const auto& [position, slot] : std::views::enumerate(slots)) {
        Type& type = inferred.outputs[position].type;
        const auto index = static_cast<std::size_t>(std::ranges::count(slots.first(position), slot));
        if (type.known())
            continue;
        if (slot.ends_with("@GRAD"))
            type = typeIn(slot.substr(0, slot.size() - 5), index);
        else if (slot.ends_with("Out") && roleOfType(operation.type()) == Role::Optimizer)
            type = typeIn(slot.substr(0, slot.size() - 3), index);
        // An activation's backward operator has only its result, and an addition's may lack its first input.
        if (slot == "X@GRAD" && operation.inputsOf("X").empty())
            type = typeIn(operation.type().starts_with("elementwise_") ? "Out@GRAD" : "Out", index);
    }
}

std::vector<Property> weightCountsOf(const Model& model, const std::function<bool(const Value&)>& isParameter) {
    std::array<std::int64_t, 2> counts{};
    std::array<std::int64_t, 2> elements{};
    for (const ValueId id : model.graph(model.root).weights)
        for (std::size_t kind = 0; kind < (isParameter(model.value(id)) ? 2U : 1U); ++kind) {
            ++counts.at(kind);
            elements.at(kind) = cappedSum(elements.at(kind), model.value(id).weight->elementCount());
        }
    const auto spell = [&](std::size_t kind) {
        return counts.at(kind) == 0
                   ? ""
                   : text("{}, with {}", grouped(counts.at(kind)), counted(elements.at(kind), "element"));
    };
    return {{"persistable tensors", spell(0)}, {"marked as parameters", spell(1)}};
}

Model withPictureSizesOpen(Model model) {
    constexpr std::int64_t mostColours = 4;
    for (const ValueId id : fedInputs(model, model.root))
        if (Type type = model.value(id).declared;
            type.shape && type.shape->size() == 4 &&
            hasAllSizes({type.kind, type.element, Shape(type.shape->begin() + 1, type.shape->end())}) &&
            (*type.shape)[1].size <= mostColours && !model.value(id).retyped &&
            !restored<Variable>(model.value(id).record).need_check_feed()) {
            (*type.shape)[2] = {.name = model.value(id).name + "_height"};
            (*type.shape)[3] = {.name = model.value(id).name + "_width"};
            model.declare(id, std::move(type));
        }
    return model;
}

/// What both kinds of program have in common.
class Paddle : public PlainDialect,
               public HasConstantNodes,
               public PrunesChannels,
               public CountsOperations,
               public MarksTraining,
               public ConvertsToOnnx,
               public StoresWeights,
               public StoresInputShapes,
               public StoresInnerShapes {
public:
    std::string_view name() const override { return "Paddle"; }
    Operator identity() const override { return {"assign"}; }

    OperatorKind kindOf(const Operator& op) const override {
        return op.type == "while" || op.type == "if" || op.type.starts_with("conditional_block") ? OperatorKind::Control
                                                                                                 : table().kindOf(op);
    }
    TensorPtr constantOf(const Node& node) const override {
        return isConstant(node) ? constantIn({*this, node}) : nullptr;
    }
    bool readsOnlyShapes(const Node& node) const override {
        return node.op.type == "shape" || node.op.type == "shape64";
    }
    bool isShapeTarget(const Node& node, int slot) const override {
        return slot > 0 && node.op.type.starts_with("reshape");
    }

    bool isScratch(const Node& node, std::size_t slot) const override {
        const std::vector<std::string> names = slotNamesOf(node, true);
        return table().isByProduct(node.op, slot) ||
               (slot < names.size() &&
                (names[slot] == "XShape" || names[slot] == "StepScopes" || names[slot] == "Scope"));
    }

    std::optional<std::vector<Attribute>> inTestMode(const Node& node) const override {
        const NodeSettings settings(node);
        if (settings.flag("is_test") ||
            !(settings.has("is_test") || node.op.type == "batch_norm" || node.op.type == "dropout"))
            return std::nullopt;
        std::vector<Attribute> attributes = node.attributes;
        std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "is_test"; });
        attributes.push_back({"is_test", std::int64_t{1}});
        return attributes;
    }

    InferenceResult infer(const InferenceRequest& request) const override {
        // The mode of a normalisation or a dropout does not change its shapes.
        Node tested = request.node;
        tested.attributes = inTestMode(tested).value_or(tested.attributes);
        InferenceResult inferred = Lowering::infer({tested, tested.attributes, request.opsets, request.inputs}, rule());
        inferCompanions({*this, request.node}, request, inferred);
        inferred.schemaViolation = table().findMissingInput(request.node);
        inferred.shapeConflict = inferred.schemaViolation.empty() ? inferred.shapeConflict : "";
        return inferred;
    }

    std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type&) const override {
        return Lowering::countMultiplyAccumulates(request, rule());
    }
    ChannelRule channelRuleOf(const InferenceRequest& request, std::span<const Type> results) const override {
        return paddle_format::channelRuleOf({*this, request.node}, request, results);
    }
    std::vector<Adjustment> adjustToChannels(const InferenceRequest& request, std::span<const Type> results,
                                             const CountKept& kept) const override {
        return paddle_format::adjustToChannels({*this, request.node}, request, results, kept);
    }
    Model toOnnx(const Model& model, const std::stop_token& stop) const override {
        return Lowering::convert(model, rule(&model), stop);
    }

protected:
    Lowering::Rule rule(const Model* model = nullptr) const { return std::bind_front(lower, std::cref(*this), model); }
};

class ProgramDesc final : public Paddle {
public:
    std::vector<Property> properties(const Model& model) const override {
        const std::int64_t release = restored<ModelRecord>(model.record).program().version().version();
        std::vector<Property> all =
            weightCountsOf(model, [](const Value& value) { return restored<Variable>(value.record).is_parameter(); });
        all.push_back({"release", release == 0
                                      ? ""
                                      : text("{}.{}.{}", release / 1'000'000, release / 1000 % 1000, release % 1000)});
        return withoutEmpty(std::move(all));
    }

    std::vector<Property> properties(const Node& node) const override {
        const Role role = roleOf({}, node);
        const Setting trains = settingOf(node, "op_role_var");
        return withoutEmpty(
            {{"role", role == Role::Forward ? "" : std::string(nameOf(role))},
             {"parameters and gradients", joined(std::vector(trains.strings().begin(), trains.strings().end()), ", ")},
             {"scope", joined(scopeOf(node), "/")},
             {"device", settingOf(node, "op_device").s()}});
    }

    std::vector<std::string> scopeOf(const Node& node) const override {
        return split(settingOf(node, "op_namescope").s(), '/');
    }
    std::vector<std::string> slotNamesOf(const Node& node, bool outputs) const override {
        return paddle_format::slotNamesOf(node, outputs);
    }

    Role roleOf(const Model&, const Node& node) const override {
        constexpr unsigned backward = 1;
        constexpr unsigned optimizerOrSchedule = 2 | 16;
        const auto bits = static_cast<unsigned>(settingOf(node, "op_role").i());
        return std::max(roleOfType(node.op.type), (bits & optimizerOrSchedule) != 0 ? Role::Optimizer
                                                  : (bits & backward) != 0          ? Role::Backward
                                                                                    : Role::Forward);
    }

    Node constantNode(TensorPtr tensor) const override {
        const std::vector<double> numbers = unpackNumbers(tensor->element, plainForm(tensor)->packed());
        Node node{.op = {"assign_value"},
                  .attributes = {{"shape", tensor->sizes}, {"dtype", std::int64_t{kindFor(tensor->element)}}}};
        if (tensor->element == ElementType::Float32)
            node.attributes.push_back({"fp32_values", numbers});
        else if (tensor->element == ElementType::Int64)
            node.attributes.push_back({"int64_values", unpackIntegers(tensor->packed())});
        else if (tensor->element == ElementType::Int32 || tensor->element == ElementType::Bool)
            node.attributes.push_back({nameOf(tensor->element) + "_values", Integers(numbers.begin(), numbers.end())});
        else
            refuse("A Paddle operator cannot hold {} constants.", nameOf(tensor->element));
        return node;
    }

    /// The height and width of an input that Paddle does not check are only an example, so they stay open unless a rule
    /// needs them.
    Model toOnnx(const Model& model, const std::stop_token& stop) const override {
        try {
            return Lowering::convert(withPictureSizesOpen(model), rule(&model), stop);
        } catch (const Refusal&) {
            return Paddle::toOnnx(model, stop);
        }
    }

    std::vector<Listed> listingOf(const Model& model) const override { return listProgram(model); }
    void checkEdited(const Model&, const Model& after) const override { checkProgram(after); }

private:
    const OperatorTable& table() const override { return programOperators(); }

    static Setting settingOf(const Node& node, std::string_view name) {
        const auto record = restored<NodeRecord>(node.record);
        const auto found = std::ranges::find(record.op().attrs(), name, &Setting::name);
        return found == record.op().attrs().end() ? Setting() : *found;
    }
};

class Pir final : public Paddle {
public:
    bool storesNameOf(const Value& value) const override { return !value.producer || !value.outputOf.empty(); }

    std::vector<Property> properties(const Model& model) const override {
        std::vector<Property> all = weightCountsOf(model, [](const Value& value) {
            return jsonIn(value.record).value(Json::json_pointer("/op/A/1"), Json()) == 1;
        });
        all.push_back({"program", "PIR, of Paddle 3"});
        return withoutEmpty(std::move(all));
    }
    std::vector<Property> properties(const Node& node) const override {
        return withoutEmpty({{"scope", joined(scopeOf(node), "/")}});
    }

    std::vector<std::string> scopeOf(const Node& node) const override {
        const Json path = attributeIn(jsonIn(node.record), "struct_name");
        return split(path.is_string() ? path.get<std::string>() : "", '/');
    }

    std::vector<std::string> slotNamesOf(const Node& node, bool outputs) const override {
        std::vector<std::string> names;
        if (const Schema* schema = table().find(node.op))
            for (const Schema::Slot& slot : outputs ? schema->outputs : schema->inputs)
                names.resize(slot.variadic ? (outputs ? node.outputs : node.inputs).size() : names.size() + 1,
                             slot.name);
        return names;
    }

    Role roleOf(const Model&, const Node& node) const override { return roleOfType(node.op.type); }

    Node constantNode(TensorPtr tensor) const override {
        if (tensor->element == ElementType::Int64 && tensor->sizes.size() == 1)
            return {.op = {"full_int_array"},
                    .attributes = {{"value", unpackIntegers(tensor->packed())}, {"dtype", "int64"}}};
        const std::vector<double> numbers = unpackNumbers(tensor->element, plainForm(tensor)->packed());
        if (numbers.empty() || std::ranges::count(numbers, numbers.front()) != std::ssize(numbers))
            refuse("A constant of a Paddle 3 program is a list of int64, or one number throughout.");
        return {
            .op = {"full"},
            .attributes = {{"shape", tensor->sizes}, {"value", numbers.front()}, {"dtype", nameOf(tensor->element)}}};
    }

    std::vector<Listed> listingOf(const Model& model) const override { return listPir(model); }
    void checkEdited(const Model& before, const Model& after) const override { checkPir(before, after); }

private:
    const OperatorTable& table() const override { return pirOperators(); }
};

} // namespace

const Dialect& dialect() {
    static const ProgramDesc instance;
    return instance;
}

const Dialect& pirDialect() {
    static const Pir instance;
    return instance;
}

} // namespace netwright::paddle_format

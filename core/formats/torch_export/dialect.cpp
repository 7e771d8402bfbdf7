#include "core/formats/json_file.h"
#include "core/formats/plain_dialect.h"
#include "core/formats/torch_export/call.h"
#include "core/formats/torch_export/torch_export.h"
#include "core/formats/zip_archive.h"

#include <ranges>

namespace netwright::torch_export_format {
namespace {

const Rule* ruleFor(const Operator& op) {
    static const std::map<std::string, Rule> rules = [] {
        std::map<std::string, Rule> all;
        for (const auto family : {arithmeticRules, layerRules, movementRules})
            for (const Rule& rule : family())
                for (const std::string& name : split(rule.names, ' '))
                    all.emplace(name, rule);
        return all;
    }();
    if (op.domain != "aten" && op.domain != "operator" && op.domain != "torch")
        return nullptr;
    const auto found = rules.find(
        op.type.ends_with('_') && !rules.contains(op.type) ? op.type.substr(0, op.type.size() - 1) : op.type);
    return found == rules.end() ? nullptr : &found->second;
}

bool worksInPlace(const Node& node) {
    return node.op.domain == "aten" && node.op.type.ends_with('_') && !node.op.type.ends_with("__") &&
           node.op.type != "detach_";
}

/// Its result may be the very memory of its first input.
bool mayShareMemory(const Node& node) {
    static const std::vector<std::string> views = split(
        "view reshape _unsafe_view view_as flatten unflatten permute transpose t squeeze unsqueeze expand expand_as "
        "slice select narrow split split_with_sizes chunk unbind alias detach contiguous to type_as dropout",
        ' ');
    return worksInPlace(node) || std::ranges::contains(views, node.op.type);
}

/// The graph hands the result of a change in place on, but not to other views of the same memory.
void refuseSharedChange(const Model& model, const Node& node) {
    const auto sharesWithOthers = [&](ValueId id, const Node& next) {
        const Value& value = model.value(id);
        return value.weight || std::ranges::any_of(value.uses, [&](Use use) {
                   const Node& reader = model.node(use.node);
                   const bool isOther =
                       &reader != &next && !model.dialect->readsOnlyShapes(reader) && !reader.outputs.empty();
                   return isOther &&
                          (mayShareMemory(reader) || use.node.index > model.value(node.outputs.at(0)).producer.index);
               });
    };
    for (const Node* step = &node; step && mayShareMemory(*step) && !step->inputs.empty();
         step = model.find(model.value(step->inputs[0]).producer))
        if (sharesWithOthers(step->inputs[0], *step) ||
            (step != &node && !model.value(step->inputs[0]).outputOf.empty()))
            refuse("It changes memory in place that other nodes see. Call run_decompositions() before saving.");
}

Lowering::Values lowerSubgraphs(Call& call) {
    Lowering& onnx = call.onnx;
    const std::vector<GraphId> bodies = bodiesOf(call.node());
    if (call.op() == "cond") {
        const auto branch = [&](std::size_t which) {
            return onnx.body({}, [&](const Lowering::Values&) {
                return onnx.lowerGraph(bodies.at(which), call.tensors("operands"));
            });
        };
        const ValueId condition = call.operand("pred", ElementType::Bool);
        const GraphId then = branch(0);
        return onnx.addWithOutputs(call.node().outputs.size(), "If", {condition},
                                   {{"then_branch", then}, {"else_branch", branch(1)}});
    }
    const bool isAutocastOff = call.op() == "wrap_with_autocast" && !call.settings.flag("arg2");
    if (call.op() != "wrap_with_set_grad_enabled" && !isAutocastOff)
        refuse("It has no counterpart.");
    Lowering::Values operands;
    for (int position = isAutocastOff ? 5 : 2; call.has(text("arg{}", position)); ++position)
        operands.push_back(call.required(text("arg{}", position)));
    return onnx.lowerGraph(bodies.at(0), operands);
}

Lowering::Values lower(const Model* model, Lowering& onnx, const Node& node, const Lowering::Values& inputs) {
    if (node.op.type.starts_with("_assert") || node.op.type.starts_with("sym_constrain_range"))
        return {};
    Call call(onnx, node, inputs);
    if (node.op.domain == "higher_order")
        return lowerSubgraphs(call);
    const Rule* rule = ruleFor(node.op);
    if (!rule || node.outputs.empty() || !node.outputs[0])
        refuse("It has no counterpart.");
    if (model && worksInPlace(node))
        refuseSharedChange(*model, node);
    return rule->lower(call);
}

class TorchExport final : public PlainDialect, public CountsOperations, public ConvertsToOnnx, public StoresWeights {
public:
    std::string_view name() const override { return "torch.export"; }
    bool isReadOnly() const override { return true; }

    std::vector<Property> properties(const Model& model) const override {
        std::vector<Property> all;
        for (const Json& entry : jsonIn(model.record))
            all.push_back({entry.at(0), entry.at(1)});
        return withoutEmpty(std::move(all));
    }

    /// A stack trace has two lines for each frame, outermost first. The user's own code is listed before PyTorch's.
    std::vector<Property> properties(const Node& node) const override {
        const Json record = jsonIn(node.record);
        std::vector<Property> frames;
        for (const std::string& line : split(record.value("source", ""), '\n'))
            if (line.starts_with("File \""))
                frames.push_back({line});
            else if (!frames.empty() && frames.back().value.empty())
                frames.back().value = line;
        std::ranges::reverse(frames);
        std::ranges::stable_partition(frames, [](const Property& frame) {
            return !frame.name.contains("/torch/") && !frame.name.contains("<eval");
        });
        std::vector<Property> all{{"module", record.value("class", "")}};
        for (const auto& [place, code] : frames) {
            const std::vector<std::string> parts = split(replaced(place, "\"", ""), ',');
            all.push_back(
                {parts[0].substr(parts[0].find_last_of("/\\ ") + 1) + (parts.size() > 1 ? ", " + parts[1] : ""), code});
        }
        return withoutEmpty(std::move(all));
    }

    OperatorKind kindOf(const Operator& op) const override {
        return op.domain == "higher_order" ? OperatorKind::Control
               : ruleFor(op)               ? ruleFor(op)->kind
                                           : OperatorKind::Other;
    }
    Operator identity() const override { return {"alias", "aten"}; }
    bool readsOnlyShapes(const Node& node) const override {
        return node.op.type == "sym_size" || node.op.type == "sym_numel";
    }
    std::optional<TableLookup> lookupBy(const Node& node, int slot) const override {
        return node.op.type == "embedding" && slot == 1 ? std::optional(TableLookup{}) : std::nullopt;
    }
    std::vector<std::string> slotNamesOf(const Node& node, bool outputs) const override {
        return outputs ? std::vector<std::string>() : jsonIn(node.record).at("slots").get<std::vector<std::string>>();
    }

    /// The file states every type, and cannot be edited.
    InferenceResult infer(const InferenceRequest&) const override { return {}; }
    std::optional<std::int64_t> countMultiplyAccumulates(const InferenceRequest& request, const Type&) const override {
        return Lowering::countMultiplyAccumulates(request, std::bind_front(lower, nullptr));
    }
    Model toOnnx(const Model& model, const std::stop_token& stop) const override {
        return Lowering::convert(model, std::bind_front(lower, &model), stop, Lowering::Stated::Sizes);
    }

private:
    const OperatorTable& table() const override {
        static const OperatorTable none({});
        return none;
    }
};

bool isExportedProgram(std::string_view start) {
    const std::string_view name = firstNameInZip(start).value_or("");
    return name.contains("/data/weights/") || name.contains("/data/aotinductor/") || name.contains("/models/") ||
           name.contains("/archive_") || name.starts_with("serialized_") || name == "version";
}

} // namespace

const Dialect& dialect() {
    static const TorchExport instance;
    return instance;
}

Format format() {
    return {.id = "pt2",
            .dialect = dialect,
            .kinds = {{"torch.export", {"*.pt2"}}},
            .recognises = isExportedProgram,
            .read = read};
}

} // namespace netwright::torch_export_format

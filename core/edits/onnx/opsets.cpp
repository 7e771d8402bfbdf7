#include "core/transform/opsets.h"

#include "core/edits/families.h"
#include "core/edits/onnx/decompose/decompose.h"
#include "core/formats/onnx/operators.h"

namespace netwright {
namespace {

void convertOpset(Transaction& transaction, Arguments& arguments) {
    const Model& model = transaction.model();
    const auto to = arguments.get<std::int64_t>("to");
    if (const auto newest = newestVersionIn(model, ""); to < 1 || to > newest)
        refuse("There is no opset {}. The newest is {}.", to, newest.value_or(0));
    if (to < versionOf(model.opsets, "").value_or(0))
        lowerOpset(transaction, to);
    else
        raiseOpsets(transaction, {{"", to}});
}

void suggestOpset(const Model& model, const Selection&, Step& step) {
    step.arguments["to"] =
        std::min(versionOf(model.opsets, "").value_or(0), newestVersionIn(model, "").value_or(0) - 1) + 1;
}

void setIrVersion(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const auto to = arguments.get<std::int64_t>("to");
    if (to > onnx_format::newestIrVersion())
        refuse("There is no IR version {}. The newest is {}.", to, onnx_format::newestIrVersion());
    if (to >= model.formatVersion)
        return raiseFormatVersion(transaction, to);
    if (const auto [lowest, cause] = onnx_format::lowestIrVersionOf(model); to < lowest)
        refuse("IR version {} is too low: {} is needed for {}.", to, lowest, cause);
    model.formatVersion = to;
    transaction.settle();
}

void suggestIrVersion(const Model& model, const Selection&, Step& step) {
    step.arguments["to"] = onnx_format::lowestIrVersionOf(model).first;
}

/// A pattern such as * also fits the standard operators that are as simple as can be, which then stay.
void decompose(Transaction& transaction, Arguments& arguments) {
    if (arguments.has("ops") == arguments.has("nodes"))
        refuse("Give either 'ops' or 'nodes'.");
    const Model before = transaction.model();
    const auto patterns = arguments.get<std::vector<std::string>>("ops");
    std::vector<NodeId> nodes = arguments.nodes("nodes");
    for (const NodeId id : before.allNodes()) {
        const Operator& op = before.node(id).op;
        const auto fits = [&](const std::string& pattern) {
            return fitsWildcard(pattern, op.qualified()) || pattern == op.type;
        };
        if (std::ranges::any_of(patterns, fits))
            nodes.push_back(id);
    }
    if (nodes.empty())
        transaction.note(text("The model has no {}.", listed(patterns)));
    Obstacles obstacles = decomposeNodes(transaction, nodes);
    const std::map<Operator, GraphId> functions = before.functionsByOperator();
    std::erase_if(obstacles, [&](const auto& obstacle) {
        const Operator& op = before.node(obstacle.first).op;
        return arguments.has("ops") && op.domain.empty() && !std::ranges::contains(patterns, op.type);
    });
    for (auto& [node, reason] : obstacles)
        if (functions.contains(before.node(node).op))
            reason = "it calls a function of the model, which is inlined and not decomposed";
    if (!obstacles.empty())
        refuse("Not all can be decomposed:{}", describe(obstacles, before));
}

void suggestOperators(const Model& model, const Selection& selection, Step& step) {
    std::set<std::string> ops;
    for (const NodeId node : selection.nodes.empty() ? model.allNodes() : selection.nodes)
        if (const Operator& op = model.node(node).op; !selection.nodes.empty() || op.domain == "com.microsoft")
            ops.insert(op.qualified());
    if (!step.arguments.contains("nodes"))
        step.arguments["ops"] = std::vector(std::from_range, ops);
}

} // namespace

std::vector<Edit> opsetEdits() {
    return {
        {"convert_opset",
         Promise::SameResults,
         {need<HasOpsets>},
         "Converts the model to a newer or an older opset, keeping its results. What an older one lacks is decomposed.",
         {{"to", ParameterType::Integer, "To opset", "The opset to convert to"}},
         {{.menu = "Deploy", .title = "Convert &Opset…", .fields = {"to"}, .startsSection = true}},
         convertOpset,
         nullptr,
         suggestOpset},
        {"set_ir_version",
         Promise::SameResults,
         {need<HasOpsets>},
         "Changes the IR version in the file's header, for a runtime that refuses a newer one.",
         {{"to", ParameterType::Integer, "To IR version", "The IR version to write"}},
         {{"Deploy", "Set &IR Version…", {"to"}}},
         setIrVersion,
         nullptr,
         suggestIrVersion},
        {"decompose",
         Promise::SameResults,
         {need<HasOnnxOperators>},
         "Writes operators out in simpler standard ones, such as LayerNormalization or ONNX Runtime's fused attention.",
         {{.name = "ops",
           .type = ParameterType::Names,
           .label = "Operators",
           .help = "The operators to decompose, in which * stands for anything",
           .required = false,
           .example = "Gelu, com.microsoft.*"},
          {"nodes", ParameterType::Nodes, "Nodes", "The nodes to decompose", false}},
         {{"Deploy", "Decom&pose Operators…", {"ops"}},
          {.menu = "Deploy", .title = "Decompose the Se&lection…", .fields = {"nodes"}, .selected = "nodes"}},
         decompose,
         nullptr,
         suggestOperators}};
}

} // namespace netwright

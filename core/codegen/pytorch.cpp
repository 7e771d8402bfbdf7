#include "core/base/error.h"
#include "core/codegen/writer.h"
#include "core/edits/catalogue.h"
#include "core/edits/onnx/decompose/decompose.h"
#include "core/formats/nni/nni.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

using namespace codegen;

/// Where the inputs end in a long numbered family, such as a cache for each layer: the position of its first member.
std::size_t startOfFamily(const Model& model, std::span<const ValueId> inputs) {
    constexpr std::size_t fewest = 6;
    const auto stemOf = [&](ValueId id) {
        const std::string& name = model.value(id).name;
        const std::size_t digit = name.find_first_of("0123456789");
        return digit == std::string::npos || model.value(id).declared.kind != Type::Kind::Tensor
                   ? ""
                   : name.substr(0, digit);
    };
    std::size_t start = inputs.size();
    while (start > 0 && !stemOf(inputs[start - 1]).empty() && stemOf(inputs[start - 1]) == stemOf(inputs.back()))
        --start;
    return inputs.size() - start >= fewest ? start : inputs.size();
}

void takeInputs(Scope& scope) {
    const Model& model = scope.shared().source.model();
    Class& root = scope.written();
    const std::vector<ValueId> inputs = fedInputs(model, model.root);
    const std::size_t start = startOfFamily(model, inputs);
    for (const ValueId input : std::span(inputs).first(start)) {
        const Term term{model.value(input).declared.kind == Type::Kind::Sequence ? Term::Kind::List
                                                                                 : Term::Kind::Tensor,
                        root.add({.wanted = model.value(input).name, .isParameter = true})};
        root.parameters.push_back(term.code + ": " + Scope::annotationOf(term));
        scope.bind(input, term);
    }
    if (start == inputs.size())
        return;
    const auto nameAt = [&](std::size_t position) { return model.value(inputs[position]).name; };
    const std::string family =
        root.add({.wanted = nameAt(start).substr(0, nameAt(start).find_first_of("0123456789")), .isParameter = true});
    root.parameters.push_back("*" + family + ": Tensor");
    root.lengths[family] = static_cast<std::int64_t>(inputs.size() - start);
    root.doc = text("The last {} inputs run from {} to {}.", inputs.size() - start, identifierFrom(nameAt(start)),
                    identifierFrom(nameAt(inputs.size() - 1)));
    for (std::size_t position = start; position < inputs.size(); ++position)
        scope.bind(inputs[position], {.code = text("{}[{}]", family, position - start)});
}

/// Inference also looks into branches that the model's sizes never take, so a conflict there says nothing.
void noteProblems(Export& shared) {
    const Model& model = shared.source.model();
    for (const Problem& problem : shared.source.version.analysis.problems) {
        const bool isFatal = problem.kind == ProblemKind::SchemaViolation ||
                             (problem.kind == ProblemKind::ShapeConflict && problem.graph == model.root);
        if (const Node* node = isFatal && problem.severity == Severity::Error && !problem.nodes.empty()
                                   ? model.find(problem.nodes.front())
                                   : nullptr)
            shared.obstacles.add(node->op.type, problem.message);
    }
}

Script exportOnnx(const Version& version, const ExportRequest& request, const std::stop_token& stop) {
    Export shared{prepare(version, request, stop), stop};
    const Model& model = shared.source.model();
    noteProblems(shared);
    Scope scope(shared, nullptr, 0, request.placement.empty() ? std::optional<std::string>("") : std::nullopt);
    takeInputs(scope);
    writeNodes(scope, model.graph(model.root).nodes, 0);
    Codes results;
    Codes annotations;
    for (const Port& port : model.graph(model.root).outputs)
        try {
            results.push_back(scope.tensorOf(port.value, ""));
            annotations.emplace_back(scope.termOf(port.value).kind == Term::Kind::List ? "list[Tensor]" : "Tensor");
        } catch (const Refusal& refusal) {
            shared.obstacles.add("'" + model.value(port.value).name + "'", refusal.what());
        }
    shared.obstacles.refuseIfAny();
    writeReturn(scope, results, annotations);
    shared.program.finish(0, std::move(scope.written()));
    return shared.program.print();
}

/// Fused and quantised operators that PyTorch lacks are written out in standard ones first.
VersionPtr withoutFusedOperators(const VersionPtr& version, const std::stop_token& stop) {
    const Model& model = version->model;
    std::vector<NodeId> fused = model.dialect->ability<HasOnnxOperators>() ? model.allNodes() : std::vector<NodeId>();
    std::erase_if(fused, [&](NodeId id) {
        const Operator& op = model.node(id).op;
        const bool isFused = op.type.ends_with("Attention") || op.type == "FusedConv" || op.type == "FusedGemm" ||
                             op.type == "MatMulNBits" || op.type == "RotaryEmbedding";
        return !(op.domain == "com.microsoft" && isFused) && !op.type.starts_with("QLinear");
    });
    if (fused.empty())
        return version;
    Transaction draft(version, stop);
    decomposeNodes(draft, fused);
    return draft.basePointer();
}

} // namespace

Script exportToPyTorch(const VersionPtr& version, const ExportRequest& request, const std::stop_token& stop) {
    VersionPtr part = version;
    if (!request.nodes.empty()) {
        Addresses addresses(version->model);
        const Codes names(std::from_range,
                          request.nodes | std::views::transform([&](NodeId node) { return addresses.of(node); }));
        part = applyStep(version, {"extract", {{"nodes", names}, {"with_constants", true}}}, stop);
    }
    if (part->model.graph(part->model.root).outputs.empty())
        refuse("The model cannot be written as PyTorch: it has no outputs.");
    // A placement names the nodes as they are.
    if (request.placement.empty())
        part = withoutFusedOperators(part, stop);
    for (const std::string& device : request.placement | std::views::values)
        checkDevice(device);
    Script script = (part->model.dialect == &nni_format::dialect() ? exportNni : exportOnnx)(*part, request, stop);
    // Extracting from a body makes new nodes, which the caller does not have.
    for (Script::Line& line : script.lines)
        if (std::erase_if(line.nodes, [&](NodeId node) { return !version->model.find(node); }) > 0)
            line.ownCount = std::min(line.ownCount, line.nodes.size());
    return script;
}

} // namespace netwright

#include "core/codegen/source.h"

#include "core/analysis/groups/groups.h"
#include "core/analysis/inference/shape_arithmetic.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/edits/prune.h"
#include "core/formats/onnx/onnx.h"
#include "core/graph/abilities.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>

namespace netwright::codegen {
namespace {

/// Groups that only break up a long run mean nothing, and neither does a block that occurs once.
std::vector<std::vector<int>> pathsOf(const Groups& groups, std::vector<Source::Part>& parts) {
    std::vector<std::vector<int>> paths(1);
    for (const Groups::Group& group : groups.all().subspan(1)) {
        paths.push_back(paths[group.parent]);
        if (group.name.contains(" … ") || (group.name.starts_with("block ") && group.alike == 1))
            continue;
        paths.back().push_back(static_cast<int>(parts.size()));
        parts.push_back({group.name, "", group.likeness});
    }
    return paths;
}

/// Conversion keeps the names of nodes, with a number after them.
Model convertedWithOrigins(Model model, const std::stop_token& stop) {
    for (const NodeId id : model.allNodes())
        model.rename(id, text("{}_", id.index));
    return convertToOnnx(model, stop);
}

void noteOrigins(Source& source, const Model& original, const Devices& placement) {
    Model& model = source.version.model;
    const Groups groups(original, original.root);
    const std::vector<std::vector<int>> paths = pathsOf(groups, source.parts);
    source.notes.resize(model.nodeCapacity());
    for (const NodeId id : model.allNodes()) {
        Source::Note& note = source.notes[id.index];
        note.opset = versionOf(model.opsetsFor(model.node(id).graph), "").value_or(1);
        const std::string name = model.node(id).name;
        const NodeId origin =
            model.dialect == original.dialect
                ? id
                : NodeId{parseNumber<std::uint32_t>(name.substr(0, name.find('_'))).value_or(NodeId::none)};
        if (!original.find(origin))
            continue;
        model.rename(id, original.node(origin).name);
        note.origins = {origin};
        note.scope = original.dialect->scopeOf(original.node(origin));
        // What lies in a body runs where the node around it does.
        const NodeId holder = holderIn(original, original.outermost(original.node(origin).graph), origin);
        if (const auto placed = placement.find(holder); placed != placement.end())
            note.device = placed->second;
        if (original.node(holder).graph == original.root)
            note.path = paths[groups.groupOf(holder)];
    }
}

/// Exporters store equal tensors once, and hand them out through Identity. Matrices are then tied; vectors are equal
/// only because they have not been trained apart.
void resolveCopiedWeights(Model& model) {
    std::vector<NodeId> copies;
    std::vector<std::pair<ValueId, TensorPtr>> own;
    for (const NodeId id : model.allNodes()) {
        const Node node = model.node(id);
        if (node.op != Operator{"Identity"} || node.inputs.size() != 1 || node.outputs.size() != 1 || !node.inputs[0] ||
            !node.outputs[0] || !model.value(node.inputs[0]).weight || !model.value(node.outputs[0]).outputOf.empty())
            continue;
        copies.push_back(id);
        const TensorPtr weight = model.value(node.inputs[0]).weight;
        weight->sizes.size() > 1 ? model.moveUses(node.outputs[0], node.inputs[0])
                                 : void(own.emplace_back(node.outputs[0], weight));
    }
    model.removeNodes(copies);
    for (auto& [value, weight] : own)
        model.addWeight(value, std::move(weight));
}

/// Sizes that a file states for inner values may be those of one run only.
void inferAfresh(Source& source, const std::stop_token& stop) {
    Model& model = source.version.model;
    for (const ValueId id : model.allValues())
        if (const Value& value = model.value(id);
            value.declared.known() && !(value.isInput && value.graph == model.root))
            model.retype(id, withoutSizes(value.declared));
    source.version.analysis = analyze(model, stop);
}

void markStatements(Source& source) {
    const Model& model = source.model();
    const std::vector<bool> sizes = markShapeArithmetic(source.version);
    for (const NodeId id : model.allNodes()) {
        const Node& node = model.node(id);
        const bool handsOn = node.op.type == "Identity" ||
                             (node.op.type == "Cast" && !node.inputs.empty() && !node.outputs.empty() &&
                              source.typeOf(node.inputs[0]).element == source.typeOf(node.outputs[0]).element);
        source.notes[id.index].isStatement = !sizes[id.index] && !handsOn && !model.dialect->isConstant(node);
    }
}

/// A node with no device of its own follows its inputs, unless it has weights, which are on the CPU.
void spreadDevices(Source& source, GraphId graph) {
    const Model& model = source.model();
    for (const NodeId id : model.graph(graph).nodes) {
        std::string& device = source.notes[id.index].device;
        if (const NodeId owner = model.graph(graph).owner)
            device = source.noteOf(owner).device;
        for (const ValueId read : graph == model.root && device.empty() ? readsOf(model, id) : std::vector<ValueId>()) {
            const Value& value = model.value(read);
            const TensorPtr tensor = constantOf(model, read);
            if (tensor && !tensor->sizes.empty() && (value.weight || tensor->elementCount() > 1) &&
                isFloating(tensor->element))
                device = "cpu";
            else if (device.empty() && value.producer && source.noteOf(value.producer).isStatement)
                device = source.noteOf(value.producer).device;
        }
        for (const GraphId body : bodiesOf(model.node(id)))
            spreadDevices(source, body);
    }
}

} // namespace

NodeId Source::add(Node node, Note note) {
    const NodeId id = version.model.addNode(std::move(node));
    notes.resize(version.model.nodeCapacity());
    notes[id.index] = std::move(note);
    return id;
}

std::vector<NodeId> orderOf(const Version& version, GraphId graph, const ExportRequest& request,
                            const std::stop_token& stop) {
    ScheduleRequest order{.by = request.order.by, .sizes = request.order.sizes};
    const auto liesHere = [&](NodeId node) {
        return version.model.find(node) && version.model.node(node).graph == graph;
    };
    if (request.order.given && std::ranges::any_of(*request.order.given, liesHere))
        order.given = *request.order.given | std::views::filter(liesHere) | std::ranges::to<std::vector>();
    return makeSchedule(version.model, version.analysis, graph, order, stop).steps;
}

Source prepare(const Version& version, const ExportRequest& request, const std::stop_token& stop) {
    Model original = version.model;
    for (const GraphId graph : original.allGraphs())
        if (graph == original.root || original.dialect == &onnx_format::dialect())
            original.editGraph(graph).nodes = orderOf(version, graph, request, stop);
    Source source{{original.dialect == &onnx_format::dialect() ? original : convertedWithOrigins(original, stop)}};
    noteOrigins(source, version.model, request.placement);
    Model& model = source.version.model;
    dropUnneeded(model);
    expandFunctions(source, stop);
    resolveCopiedWeights(model);
    inferAfresh(source, stop);
    fuseLayers(source);
    dropUnneeded(model);
    markStatements(source);
    if (!request.placement.empty())
        spreadDevices(source, model.root);
    nameNodes(source);
    tidyParts(source);
    return source;
}

bool isTrainable(const Model& model, ValueId value) {
    const TensorPtr& weight = model.value(value).weight;
    return weight && isFloating(weight->element) && !weight->sizes.empty();
}

std::pair<std::string, std::optional<std::int64_t>> splitNumber(const std::string& name) {
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    return {name.substr(0, digits), parseInteger(std::string_view(name).substr(digits))};
}

} // namespace netwright::codegen

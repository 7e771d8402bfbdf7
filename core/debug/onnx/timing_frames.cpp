#include "core/debug/onnx/timing_frames.h"

#include "core/runtime/onnx/probes.h"

#include <array>

namespace netwright {
namespace {

ValueId addUnnamedValue(Model& model, GraphId graph) {
    return model.addValue(graph, text("{}{}", probePrefix, model.valueCapacity()));
}

GraphId branchWithCopyOf(Model& model, NodeId id) {
    Node copy = model.node(id);
    const GraphId branch = model.addGraph({.name = "timed", .parent = copy.graph, .owner = id});
    copy.name = text("{}{}", probePrefix, model.nodeCapacity());
    copy.graph = branch;
    for (ValueId& output : copy.outputs)
        if (output) {
            output = addUnnamedValue(model, branch);
            model.addOutput(branch, {output});
        }
    model.addNode(std::move(copy));
    return branch;
}

} // namespace

void frameForTiming(Model& model, std::span<const NodeId> nodes, Feed& feed) {
    const ValueId condition = addUnnamedValue(model, model.root);
    feed.emplace(condition, Datum::of(makeTensor(ElementType::Bool, {}, std::array{1.0})));
    for (const NodeId id : nodes) {
        const GraphId taken = branchWithCopyOf(model, id);
        const GraphId other = branchWithCopyOf(model, id);
        std::vector<ValueId> outputs = model.node(id).outputs;
        std::erase(outputs, ValueId{});
        model.setOperator(id, {"If"}, {{"then_branch", taken}, {"else_branch", other}});
        model.setInputs(id, {condition});
        model.setOutputs(id, std::move(outputs));
    }
}

} // namespace netwright

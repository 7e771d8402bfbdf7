#include "core/edits/port_ranks.h"

#include "core/graph/abilities.h"
#include "core/runtime/inputs.h"
#include "core/runtime/trace.h"

namespace netwright {
namespace {

bool lacksRank(const Value& port) {
    return !port.declared.known() || (port.declared.kind == Type::Kind::Tensor && !port.declared.shape);
}

std::vector<ValueId> newlyRankless(const Model& before, const Model& after, std::span<const Port> ports) {
    std::vector<ValueId> values;
    for (const Port& port : ports) {
        const Value* was = lacksRank(after.value(port.value)) ? before.find(port.value) : nullptr;
        const bool wasPort =
            was && was->graph == before.root && (was->isInput || std::ranges::contains(was->outputOf, before.root));
        if (lacksRank(after.value(port.value)) && !(wasPort && lacksRank(*was)))
            values.push_back(port.value);
    }
    return values;
}

/// Returns whether the model ran.
bool declareFromRun(Model& target, const Model& model, std::span<const ValueId> values, const Runtime& runtime) try {
    if (values.empty())
        return false;
    for (const auto& [value, datum] : runModel(runtime, model, makeFeed(model, {}), values))
        if (datum.tensor)
            target.retype(value, withoutSizes(datum.type()));
    return true;
} catch (const Refusal&) {
    return false;
}

} // namespace

VersionPtr withRanksOfPorts(const Version& before, const VersionPtr& after, const Runtime& runtime) {
    const Graph& graph = after->model.graph(after->model.root);
    if (!after->model.dialect->ability<HasOnnxOperators>())
        return after;
    std::vector<ValueId> inputs = newlyRankless(before.model, after->model, graph.inputs);
    std::erase_if(inputs, [&](ValueId input) { return !before.model.find(input); });
    const std::vector<ValueId> outputs = newlyRankless(before.model, after->model, graph.outputs);
    if (inputs.empty() && outputs.empty())
        return after;
    Model model = after->model;
    const bool hasInputs = declareFromRun(model, before.model, inputs, runtime);
    // An output that the source computes too is better asked of that, whose inputs can be generated.
    const bool isPart =
        !inputs.empty() && std::ranges::all_of(outputs, [&](ValueId output) { return before.model.find(output); });
    const bool hasOutputs = declareFromRun(model, isPart ? before.model : Model(model), outputs, runtime);
    if (!hasInputs && !hasOutputs)
        return after;
    return makeVersion(std::move(model), runtime.stop);
}

} // namespace netwright

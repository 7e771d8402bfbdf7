#include "core/edits/verification/parting.h"

#include "core/analysis/topology.h"
#include "core/base/limits.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/trace.h"

namespace netwright {

std::vector<NodeId> changesBehind(const Model& result, const EditReach& reach, ValueId value) {
    const Topology topology(result, result.root);
    const int last = value ? topology.position(result.value(value).producer) : -1;
    const std::vector<bool> isBehind =
        last < 0 ? std::vector(topology.size(), !value) : markAncestors(topology, {&last, 1});
    std::vector<NodeId> nodes;
    for (int position = 0; position < topology.size(); ++position)
        if (isBehind[position] && reach.holdsChange(topology.node(position)))
            nodes.push_back(topology.node(position));
    return nodes;
}

NodeId innermostChangeIn(const Model& result, const EditReach& reach, NodeId node) {
    const auto changeInside = [&](NodeId outer) {
        for (const GraphId graph : innerGraphsOf(result, result.node(outer)))
            for (const NodeId inner : result.graph(graph).nodes)
                if (reach.holdsChange(inner))
                    return inner;
        return NodeId{};
    };
    for (int depth = 0; node && !reach.changedNodes().contains(node) && depth < limits::callNesting; ++depth) {
        const NodeId inner = changeInside(node);
        if (!inner)
            break;
        node = inner;
    }
    return node;
}

NodeId findParting(const Runtime& runtime, const VersionPtr& source, const VersionPtr& result, const Trial& trial,
                   const Feed& resultFeed, double tolerance) try {
    Runtime shared = runtime;
    shared.budget /= std::ssize(trial.samples) + 1;
    std::vector<Trace> before;
    for (const Feed& sample : trial.samples)
        before.push_back(traceModel(shared, source, sample));
    const Trace after = traceModel(shared, result, resultFeed);
    const auto parts = [&](ValueId value) {
        const Datum* now = after.datumOf(value);
        std::vector<Datum> alone;
        for (const Trace& trace : before)
            if (const Datum* datum = trace.datumOf(value))
                alone.push_back(*datum);
        if (!now || alone.size() < before.size())
            return false;
        if (!trial.rebatching)
            return !errorBetween(alone.front(), *now).isWithin(tolerance);
        // Integers are mostly sizes, which are meant to change with the batch.
        const bool isData = now->tensor && isFloating(now->tensor->element);
        return isData && !errorBySample(*now, alone, *trial.rebatching).value_or(TensorError{}).isWithin(tolerance);
    };
    const Model& model = result->model;
    for (const NodeId node : after.nodes) {
        if (std::ranges::none_of(model.node(node).outputs, parts))
            continue;
        // A new node's output has nothing to be compared with, so the difference first shows at its consumer.
        for (const ValueId read : readsOf(model, node))
            if (const NodeId producer = model.value(read).producer; producer && !source->model.find(producer))
                return trial.rebatching ? node : producer;
        return node;
    }
    return after.failure ? after.failure->node : NodeId{};
} catch (const Refusal&) {
    return {};
}

} // namespace netwright

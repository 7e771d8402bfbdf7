#include "core/edits/onnx/batch/subgraphs.h"

#include <algorithm>
#include <ranges>

namespace netwright::batch {
namespace {

bool flowAlike(const Flow& a, const Flow& b) {
    return a.hasSamples() ? b.hasSamples() && a.place.isLike(b.place) : a.isShared() && b.isShared();
}

class SubgraphTrace {
public:
    SubgraphTrace(TraceState& state, NodeId id, NodeTrace& node, const TraceBodies& traceBodies)
        : m_state(state), m_node(node), m_operands(node.operands()), m_bodies(bodiesOf(state.model.node(id))),
          m_traceBodies(traceBodies) {}

    void followIf() {
        m_node.requireShared(0);
        m_traceBodies(m_bodies);
        for (std::size_t slot = 0; slot < m_operands.outputCount(); ++slot) {
            const std::array results{resultsOf(0).at(slot), resultsOf(1).at(slot)};
            Flow flow = flowOf(results[0]);
            if (!flowAlike(flow, flowOf(results[1])))
                m_node.stop("has branches that do not hold the batch in the same place.", results);
            flow.choice = std::max(flow.choice, flowOf(results[1]).choice);
            m_node.setOutput(slot, flow);
        }
    }

    void followLoop() {
        m_node.requireShared(0);
        m_node.requireShared(1);
        const std::size_t carried = std::max(m_operands.count(), 2UZ) - 2;
        carry(2, 1, carried);
        if (const ValueId condition = resultsOf(0).at(0); !flowOf(condition).isShared())
            m_node.stop("would end for all samples at once, by a condition that each has for itself.", {&condition, 1});
        stack(1, carried);
    }

    void followScan() {
        const auto scanned = static_cast<std::size_t>(m_operands.integer("num_scan_inputs", 1));
        const std::size_t carried = m_operands.count() - scanned;
        const Formulas axes = m_operands.list("scan_input_axes", SIZE_MAX, Formulas(scanned, 0));
        for (std::size_t at = 0; at < scanned; ++at) {
            Flow flow = m_node.input(carried + at);
            if (!flow.hasSamples()) {
                m_node.requireShared(carried + at);
            } else {
                const auto axis =
                    static_cast<int>(onnx_format::axisIn(m_operands.shape(carried + at).size(), axes.at(at)));
                if (axis == flow.place.axis || flow.place.axis == Place::extraAxis)
                    m_node.stop("would mix the samples: it steps along the axis that holds the batch.");
                flow.place.axis -= axis < flow.place.axis ? 1 : 0;
            }
            flowOf(formals().at(carried + at)) = flow;
        }
        carry(0, 0, carried);
        stack(0, carried);
    }

private:
    Flow& flowOf(ValueId value) { return m_state.flows[value.index]; }
    std::vector<ValueId> formals() const { return fedInputs(m_state.model, m_bodies.at(0)); }
    std::vector<ValueId> resultsOf(std::size_t body) const {
        return valuesOf(m_state.model.graph(m_bodies.at(body)).outputs);
    }

    /// A state that starts out shared, as zeros do, may take up the batch in the first round.
    void carry(std::size_t firstInput, std::size_t firstResult, std::size_t count) {
        const std::vector<ValueId> inputs = formals();
        const std::vector<ValueId> results = resultsOf(0);
        for (std::size_t at = firstInput; at < firstInput + count; ++at)
            flowOf(inputs.at(at)) = m_node.input(at);
        for (bool hasGrown = true; std::exchange(hasGrown, false);) {
            m_traceBodies(m_bodies);
            for (std::size_t at = 0; at < count; ++at)
                if (Flow& start = flowOf(inputs[firstInput + at]), &end = flowOf(results.at(firstResult + at));
                    start.isShared() && end.hasSamples()) {
                    start = end;
                    hasGrown = true;
                }
        }
        for (std::size_t at = 0; at < count; ++at) {
            const std::array ends{inputs[firstInput + at], results[firstResult + at]};
            const Flow& flow = flowOf(ends[1]);
            if (!flowAlike(flowOf(ends[0]), flow))
                m_node.stop("moves the batch to another place in each round.", ends);
            if (flow.hasSamples() && m_node.input(firstInput + at).kind == Flow::Kind::Shared)
                m_node.fitShared(firstInput + at, flow.place, false);
            m_node.setOutput(at, flow);
        }
    }

    /// The results of all rounds get a new axis.
    void stack(std::size_t firstResult, std::size_t carried) {
        const std::vector<ValueId> results = resultsOf(0);
        for (std::size_t slot = carried; slot < m_operands.outputCount(); ++slot) {
            const ValueId result = results.at(firstResult + slot);
            Flow flow = flowOf(result);
            if (!flow.isShared() && (!flow.hasSamples() || flow.place.axis == Place::extraAxis))
                m_node.stop("collects something that depends on the batch size.", {&result, 1});
            const Formulas axes = m_operands.list("scan_output_axes", SIZE_MAX, Formulas(results.size(), 0));
            std::int64_t axis = axes.at(slot - carried).number().value();
            if (axis < 0)
                axis += std::ssize(m_state.scope.factOf(result).type.shape.value()) + 1;
            flow.place.axis += axis <= flow.place.axis ? 1 : 0;
            m_node.setOutput(slot, flow);
        }
    }

    TraceState& m_state;
    NodeTrace& m_node;
    const onnx_format::Operands& m_operands;
    std::vector<GraphId> m_bodies;
    const TraceBodies& m_traceBodies;
};

} // namespace

void followSubgraphs(TraceState& state, NodeId id, NodeTrace& node, const TraceBodies& traceBodies) {
    const Operator& op = state.model.node(id).op;
    const std::vector<ValueId> reads = readsOf(state.model, id);
    bool isDone = std::ranges::all_of(reads, [&](ValueId read) { return state.flows[read.index].isShared(); });
    for (std::size_t slot = 0; slot < node.operands().outputCount(); ++slot)
        node.setOutput(slot, {});
    SubgraphTrace trace(state, id, node, traceBodies);
    // Even where there is no batch, the functions that are called must not be changed for it.
    if (isDone) {
        for (const GraphId body : bodiesOf(state.model.node(id)))
            for (const ValueId input : fedInputs(state.model, body))
                state.flows[input.index] = {};
        return traceBodies(bodiesOf(state.model.node(id)));
    }
    onnx_format::attempt([&] {
        if (op == Operator{"If"})
            trace.followIf();
        else if (op == Operator{"Loop"})
            trace.followLoop();
        else if (op == Operator{"Scan"} && node.operands().opset() >= 9)
            trace.followScan();
        else
            return;
        isDone = true;
    });
    if (!isDone)
        node.stop("hides where the batch goes in its subgraph.", reads);
}

} // namespace netwright::batch

#include "core/edits/onnx/batch/trace.h"

#include "core/analysis/inference/expansion.h"
#include "core/analysis/schedule/orders.h"
#include "core/edits/onnx/batch/choices.h"
#include "core/edits/onnx/batch/node_trace.h"
#include "core/edits/onnx/batch/subgraphs.h"

#include <algorithm>
#include <ranges>

namespace netwright::batch {
namespace {

/// Each node of the main graph is a step, and the check of the outputs is the last.
class Tracer {
public:
    Tracer(const Version& version, std::int64_t oldSize, std::span<const InputChoice> inputs,
           const std::stop_token& stop)
        : m_model(version.model), m_stop(stop),
          m_state{m_model,
                  Addresses(m_model),
                  oldSize,
                  CallScope(m_model, version.analysis),
                  std::vector<Flow>(m_model.valueCapacity()),
                  SizeSource{inputs.front().input},
                  [this](Mend mend) { m_log.push_back({m_step, m_call, std::move(mend)}); },
                  std::bind_front(&Choices::choose, &m_choices)},
          m_nodes(orderOf(m_model.root)), m_firstRead(m_nodes.size() + 1) {
        // An input is decided where it is first read, so that trying another axis does not start all over.
        std::unordered_map<ValueId, std::size_t> steps;
        for (std::size_t step = 0; step < m_nodes.size(); ++step)
            forEachRead(m_model, m_model.node(m_nodes[step]), [&](ValueId read) { steps.try_emplace(read, step); });
        for (const InputChoice& input : inputs)
            m_firstRead[steps.try_emplace(input.input, m_nodes.size()).first->second].push_back(&input);
    }

    Plan run() {
        constexpr std::size_t retriesPerStep = 30;
        std::size_t allowance = retriesPerStep * m_nodes.size() + 20'000;
        std::optional<std::pair<std::size_t, std::string>> furthest;
        while (m_step <= m_nodes.size()) {
            try {
                takeStep();
                ++m_step;
            } catch (const Obstacle& obstacle) {
                if (!furthest || m_step > furthest->first)
                    furthest = {m_step, obstacle.what()};
                const std::optional<std::size_t> back = m_choices.revise(obstacle.choices);
                if (!back || m_step - *back >= allowance)
                    throw Refusal(furthest->second);
                allowance -= m_step - *back + 1;
                m_step = *back;
                while (!m_log.empty() && m_log.back().step >= m_step)
                    m_log.pop_back();
            }
        }
        return {std::move(m_state.flows), mendsOfAllCalls()};
    }

private:
    static constexpr std::size_t outside = SIZE_MAX;

    /// A mend, or the start of a call.
    struct Event {
        std::size_t step = 0;
        /// The position in the log at which the call that it belongs to starts.
        std::size_t call = outside;
        std::optional<Mend> mend;
        GraphId function;
    };

    const std::vector<NodeId>& orderOf(GraphId graph) {
        const auto [order, isNew] = m_orders.try_emplace(graph);
        if (isNew) {
            const Topology topology(m_model, graph);
            order->second = topology.nodes(fileOrder(topology));
            if (std::ssize(order->second) < topology.size())
                refuse("The batch cannot be followed through a graph with a cycle.");
        }
        return order->second;
    }

    void takeStep() {
        m_choices.startStep(m_step);
        for (const InputChoice* input : m_firstRead[m_step])
            decideInput(*input);
        if (m_step < m_nodes.size())
            return traceNode(m_nodes[m_step]);
        for (const ValueId output : valuesOf(m_model.graph(m_model.root).outputs))
            if (const Flow& flow = m_state.flows[output.index]; flow.hasSamples() && flow.place.outer != 1)
                throw Obstacle(text("Node {} would interleave the samples in the output '{}'.",
                                    m_state.addresses.mention(m_model.value(output).producer),
                                    m_model.value(output).name),
                               {flow.choice});
    }

    /// One that may be shared is tried so first, then with each axis, and at last as one that may be repeated.
    void decideInput(const InputChoice& input) {
        const std::size_t count = input.axes.size() + (input.mayBeShared ? 2 : 0);
        const auto [taken, choice] = count > 1 ? m_choices.choose(count, -1) : std::pair(0UZ, -1);
        const std::size_t position = input.mayBeShared ? taken - 1 : taken;
        m_state.flows[input.input.index] =
            position < input.axes.size()
                ? Flow{.kind = Flow::Kind::Samples, .place = {input.axes[position]}, .choice = choice}
                : Flow{.choice = taken == 0 ? choice : -1};
    }

    void traceGraph(GraphId graph) {
        for (const NodeId node : orderOf(graph))
            traceNode(node);
    }

    void traceNode(NodeId id) {
        stopIfAsked(m_stop);
        NodeTrace node(m_state, id);
        if (const std::optional<CallScope> inside = m_state.scope.inside(id))
            return traceCall(node, *inside);
        if (bodiesOf(m_model.node(id)).empty())
            return node.follow();
        // A loop's body is traced again once more is known of what it carries, and only the last time counts.
        const std::size_t start = m_log.size();
        followSubgraphs(m_state, id, node, [&](std::span<const GraphId> bodies) {
            m_log.resize(start);
            for (const GraphId body : bodies)
                traceGraph(body);
        });
    }

    void traceCall(NodeTrace& node, const CallScope& inside) {
        const GraphId function = inside.call()->function;
        const Graph& graph = m_model.graph(function);
        std::optional<SizeSource> anchor;
        for (const auto& [slot, port] : std::views::enumerate(graph.inputs)) {
            const Flow& flow = m_state.flows[port.value.index] = node.input(slot);
            if (const auto length = flow.place.lengthPerSample().number(); !anchor && flow.hasSamples() && length > 0)
                anchor = {port.value, std::max(flow.place.axis, 0), *length};
        }
        m_log.push_back({.step = m_step, .function = function});
        const std::tuple outer{m_state.scope, m_state.anchor, m_call};
        std::tie(m_state.scope, m_state.anchor, m_call) = std::tuple{inside, anchor, m_log.size() - 1};
        try {
            traceGraph(function);
        } catch (const Obstacle&) {
            std::tie(m_state.scope, m_state.anchor, m_call) = outer;
            throw;
        }
        std::tie(m_state.scope, m_state.anchor, m_call) = outer;
        for (const auto& [slot, port] : std::views::enumerate(graph.outputs))
            node.setOutput(slot, m_state.flows[port.value.index]);
    }

    std::vector<Mend> mendsOfAllCalls() const {
        std::map<std::size_t, std::vector<Mend>> byCall;
        for (const Event& event : m_log)
            if (event.mend)
                byCall[event.call].push_back(*event.mend);
        std::vector<Mend> all = byCall[outside];
        std::map<GraphId, std::size_t> firstCalls;
        for (std::size_t call = 0; call < m_log.size(); ++call) {
            if (m_log[call].mend)
                continue;
            const auto [first, isNew] = firstCalls.try_emplace(m_log[call].function, call);
            const std::vector<Mend>& own = byCall[call];
            if (isNew)
                all.append_range(own);
            else if (const std::vector<Mend>& earlier = byCall[first->second]; own != earlier)
                refuse("Node {} would need another change for each call of {}. Inline that function first.",
                       Addresses(m_model).mention((own.empty() ? earlier : own).front().node),
                       titleOf(m_model, first->first));
        }
        return all;
    }

    const Model& m_model;
    const std::stop_token& m_stop;
    Choices m_choices;
    TraceState m_state;
    std::unordered_map<GraphId, std::vector<NodeId>> m_orders;
    const std::vector<NodeId>& m_nodes;
    /// By step.
    std::vector<std::vector<const InputChoice*>> m_firstRead;
    std::vector<Event> m_log;
    std::size_t m_step = 0;
    std::size_t m_call = outside;
};

} // namespace

Plan traceBatch(const Version& version, std::int64_t oldSize, std::span<const InputChoice> inputs,
                const std::stop_token& stop) {
    checkExpansion(version.model);
    return Tracer(version, oldSize, inputs, stop).run();
}

} // namespace netwright::batch

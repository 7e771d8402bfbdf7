#include "core/analysis/query/rewiring.h"

#include "core/analysis/inference/operators.h"
#include "core/graph/dialect.h"

#include <algorithm>

namespace netwright {

std::vector<bool> markDependencies(const Model& model, ValueId value) {
    std::vector<bool> marked(model.nodeCapacity());
    std::vector<NodeId> pending{model.value(value).producer};
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!id || marked[id.index])
            continue;
        marked[id.index] = true;
        for (const ValueId read : readsOf(model, id))
            pending.push_back(model.value(read).producer);
        for (const GraphId body : bodiesOf(model.node(id)))
            pending.append_range(model.graph(body).nodes);
    }
    return marked;
}

Rewiring::Rewiring(VersionPtr version, ValueId value)
    : m_version(std::move(version)), m_value(value), m_upstream(markDependencies(m_version->model, value)) {}

std::string Rewiring::obstacleAt(const Node& node, std::size_t slot) const {
    const auto& [model, analysis] = *m_version;
    if (slot < node.inputs.size() && node.inputs[slot] == m_value)
        return "It reads this value already.";
    if (!bodiesOf(node).empty())
        return "";
    // Only the types are judged. Shapes often cannot be right until the next wire is moved too.
    std::vector<Fact> types(std::max(node.inputs.size(), slot + 1));
    std::vector<const Fact*> inputs;
    for (std::size_t at = 0; at < types.size(); ++at) {
        const ValueId input = at == slot ? m_value : at < node.inputs.size() ? node.inputs[at] : ValueId{};
        types[at].type = withoutShape(analysis.typeOf(input));
        inputs.push_back(input ? &types[at] : nullptr);
    }
    const std::string violation =
        model.dialect->infer({node, node.attributes, model.opsetsFor(node.graph), inputs}).schemaViolation;
    const bool incomplete = std::ranges::any_of(analysis.problems, [&](const Problem& problem) {
        return problem.kind == ProblemKind::SchemaViolation && !problem.nodes.empty() &&
               &model.node(problem.nodes.front()) == &node;
    });
    return incomplete ? "" : violation;
}

std::vector<Rewiring::Socket> Rewiring::socketsOf(NodeId id) const {
    const Model& model = m_version->model;
    const Node& node = model.node(id);
    const Operators operators(model, node.graph);
    const Schema* schema = operators.find(node.op);
    const std::span<const Schema::Slot> slots = schema ? schema->inputs : std::span<const Schema::Slot>();
    const bool open = !schema || (!slots.empty() && slots.back().variadic);
    const std::string obstacle = !model.encloses(model.value(m_value).graph, node.graph)
                                     ? "The value lies in another graph."
                                 : m_upstream[id.index] ? "The value depends on this node, so that would close a cycle."
                                                        : "";
    std::vector<Socket> sockets;
    for (std::size_t slot = 0; slot < std::max(node.inputs.size() + (open ? 1 : 0), slots.size()); ++slot) {
        constexpr std::size_t mostJudged = 32;
        sockets.push_back({static_cast<int>(slot), slotNameIn(*model.dialect, node, schema, false, slot),
                           slot < node.inputs.size() ? node.inputs[slot] : ValueId{},
                           !obstacle.empty()   ? obstacle
                           : slot < mostJudged ? obstacleAt(node, slot)
                                               : ""});
    }
    return sockets;
}

bool Rewiring::fits(NodeId node) const {
    return std::ranges::any_of(socketsOf(node), &std::string::empty, &Socket::obstacle);
}

} // namespace netwright

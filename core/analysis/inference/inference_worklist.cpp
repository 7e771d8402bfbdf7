#include "core/analysis/inference/inference_worklist.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

bool meansTheSame(const Model& a, const Model& b) {
    const auto same = [](const Opset& x, const Opset& y) { return x.domain == y.domain && x.version == y.version; };
    return a.root == b.root && std::ranges::equal(a.opsets, b.opsets, same) &&
           a.functionsByOperator() == b.functionsByOperator();
}

bool hasCycle(std::span<const Problem> problems) {
    return std::ranges::contains(problems, ProblemKind::Cycle, &Problem::kind);
}

} // namespace

InferenceWorklist::InferenceWorklist(const Model& model)
    : m_needs(model.nodeCapacity(), Need::Inference), m_entries(model.valueCapacity()) {}

InferenceWorklist::InferenceWorklist(const Model& model, const Model& before, const Analysis& analysisBefore,
                                     const Difference& difference, std::span<const Problem> problems)
    : InferenceWorklist(model) {
    // On a cycle, what is known of a value depends on where the walk began.
    if (!meansTheSame(model, before) || hasCycle(problems) || hasCycle(analysisBefore.problems))
        return;
    std::ranges::fill(m_needs, Need::Nothing);
    std::ranges::copy(analysisBefore.entries | std::views::take(m_entries.size()), m_entries.begin());
    const auto askIfThere = [&](NodeId node) {
        if (model.find(node))
            ask(node);
    };
    std::ranges::for_each(difference.nodes, askIfThere);
    for (const ValueId value : difference.values)
        forget(model, value);
    // Problems are found again, not carried over: their messages name positions, which move.
    for (const Problem& problem : analysisBefore.problems) {
        std::ranges::for_each(problem.nodes, askIfThere);
        forget(model, problem.value);
    }
    // Bodies and functions are reached through the nodes that hold or call them.
    for (const GraphId graph : model.allGraphs())
        askIfThere(model.graph(graph).owner);
    if (const auto functions = model.functionsByOperator(); !functions.empty())
        for (const NodeId node : model.allNodes())
            if (functions.contains(model.node(node).op))
                ask(node);
}

void InferenceWorklist::forget(const Model& model, ValueId id) {
    if (id.index < m_entries.size())
        m_entries[id.index] = {};
    const Value* value = model.find(id);
    if (value && value->producer)
        m_needs[value->producer.index] = Need::Inference;
    else if (value && !value->isDefined())
        askReaders(*value, Need::Inference);
}

void InferenceWorklist::askReaders(const Value& value, Need need) {
    for (const Use use : value.uses)
        m_needs[use.node.index] = std::max(m_needs[use.node.index], need);
}

} // namespace netwright

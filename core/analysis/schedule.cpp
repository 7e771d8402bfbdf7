#include "core/analysis/schedule.h"

#include "core/analysis/memory.h"
#include "core/analysis/orders.h"
#include "core/base/error.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

constexpr auto names = std::to_array<OrderName>({
    {OrderKind::File, "file", "The valid order closest to the file's"},
    {OrderKind::Priority, "priority", "Lowest priority first, with each constant just before its first reader"},
    {OrderKind::DepthFirst, "depth-first", "Follows one branch as far as it goes before the next"},
    {OrderKind::BreadthFirst, "breadth-first", "Level by level; a level is what could run in parallel"},
    {OrderKind::LowMemory, "low-memory", "Searches for the lowest peak, and is never worse than the others"},
});

void refuseIfUnorderable(const Model& model, const Analysis& analysis, GraphId graph) {
    for (const Problem& problem : analysis.problems)
        if ((problem.kind == ProblemKind::Cycle || problem.kind == ProblemKind::MissingProducer) &&
            model.encloses(graph, problem.graph))
            throw Refusal(problem.message);
}

/// `order` is valid, and holds every node that runs.
std::vector<bool> markShapeOperators(const Model& model, const Topology& topology, std::span<const int> order,
                                     const std::vector<bool>& included, std::span<const ValueId> results) {
    std::vector<bool> marked(topology.size());
    std::vector<bool> yieldsResult(topology.size());
    for (const ValueId result : results)
        if (const int producer = topology.position(model.value(result).producer); producer >= 0)
            yieldsResult[producer] = true;
    for (const int position : std::views::reverse(order)) {
        bool forShapes = false;
        bool forData = yieldsResult[position];
        for (const ValueId output : model.node(topology.node(position)).outputs) {
            if (!output)
                continue;
            const Value& value = model.value(output);
            forData |= std::ranges::any_of(value.outputOf, [&](GraphId graph) { return graph != topology.graph(); });
            for (const Use use : value.uses) {
                const int reader = topology.position(holderIn(model, topology.graph(), use.node));
                if (included[reader])
                    (marked[reader] || model.dialect->isShapeTarget(model.node(use.node), use.slot) ? forShapes
                                                                                                    : forData) = true;
            }
        }
        marked[position] = forShapes && !forData;
    }
    return marked;
}

} // namespace

std::span<const OrderName> orderNames() {
    return names;
}

std::vector<std::string> orderIds() {
    std::vector<std::string> ids;
    for (const OrderName& name : names)
        ids.emplace_back(name.id);
    return ids;
}

OrderKind orderNamed(std::string_view id) {
    const auto* found = std::ranges::find(names, id, &OrderName::id);
    if (found == names.end())
        refuse("There is no order '{}'. The orders are {}.", id, listed(orderIds()));
    return found->kind;
}

Schedule makeSchedule(const Model& model, const Analysis& analysis, GraphId graph, const ScheduleRequest& request,
                      const std::stop_token& stop) {
    refuseIfUnorderable(model, analysis, graph);
    const Topology topology(model, graph);
    const std::vector<ValueId> results =
        request.outputs.empty() ? valuesOf(model.graph(graph).outputs) : request.outputs;
    std::vector<bool> included(topology.size(), true);
    if (!request.outputs.empty()) {
        std::vector<int> producers;
        for (const ValueId result : results) {
            if (!model.encloses(model.value(result).graph, graph))
                refuse("'{}' lies in another graph than the one being ordered.", model.value(result).name);
            if (const int producer = topology.position(model.value(result).producer); producer >= 0)
                producers.push_back(producer);
        }
        included = markAncestors(topology, producers);
    }

    const auto plainOrder = [&](OrderKind kind) {
        std::vector<int> order = kind == OrderKind::File         ? fileOrder(topology)
                                 : kind == OrderKind::Priority   ? priorityOrder(model, topology)
                                 : kind == OrderKind::DepthFirst ? depthFirstOrder(model, topology)
                                                                 : breadthFirstOrder(topology);
        std::erase_if(order, [&](int position) { return !included[position]; });
        return order;
    };
    const MemoryModel memory(model, analysis, topology, results, included);
    std::vector<int> order =
        request.by != OrderKind::LowMemory
            ? plainOrder(request.by)
            : lowMemoryOrder(topology, memory,
                             {plainOrder(OrderKind::File), plainOrder(OrderKind::Priority),
                              plainOrder(OrderKind::DepthFirst), plainOrder(OrderKind::BreadthFirst)},
                             stop);

    const std::int64_t peak = memory.peakOf(order);
    if (request.hideShapeOperators) {
        const std::vector<bool> hidden = markShapeOperators(model, topology, order, included, results);
        std::erase_if(order, [&](int position) { return hidden[position]; });
    }
    if (request.hideConstants)
        std::erase_if(order,
                      [&](int position) { return model.dialect->isConstant(model.node(topology.node(position))); });
    return {topology.nodes(order), peak};
}

} // namespace netwright

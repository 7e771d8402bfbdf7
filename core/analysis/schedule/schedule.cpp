#include "core/analysis/schedule/schedule.h"

#include "core/analysis/schedule/memory.h"
#include "core/analysis/schedule/orders.h"
#include "core/base/error.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

constexpr auto names = std::to_array<OrderName>({
    {OrderKind::File, "file", "The valid order closest to the file's"},
    {OrderKind::Priority, "priority", "Lowest priority first, with each constant just before its first consumer"},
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

Sorting sortGraph(const Model& model, const Analysis& analysis, const Topology& topology,
                  const ScheduleRequest& request, const SortListener& listener, const std::stop_token& stop) {
    const std::vector<ValueId> results =
        request.outputs.empty() ? valuesOf(model.graph(topology.graph()).outputs) : request.outputs;
    std::vector<bool> included(topology.size(), true);
    if (!request.outputs.empty()) {
        std::vector<int> producers;
        for (const ValueId result : results) {
            if (!model.encloses(model.value(result).graph, topology.graph()))
                refuse("'{}' lies in another graph than the one being ordered.", model.value(result).name);
            if (const int producer = topology.position(model.value(result).producer); producer >= 0)
                producers.push_back(producer);
        }
        included = markAncestors(topology, producers);
    }

    const auto plainOrder = [&](SortMethod method, const SortListener& told) {
        std::vector<int> order = method == SortMethod::FileHeap       ? fileOrder(topology, told)
                                 : method == SortMethod::PriorityHeap ? priorityOrder(model, topology, told)
                                 : method == SortMethod::Stack        ? depthFirstOrder(model, topology, told)
                                                                      : breadthFirstOrder(topology, told);
        std::erase_if(order, [&](int position) { return !included[position]; });
        return order;
    };
    Sorting sorting{.method = request.given ? SortMethod::Given : static_cast<SortMethod>(request.by),
                    .included = included,
                    .hidden = std::vector<bool>(topology.size()),
                    .moved = std::vector<bool>(topology.size()),
                    .results = results};
    if ((sorting.method == SortMethod::Stack || sorting.method == SortMethod::Search) &&
        std::ssize(fileOrder(topology)) < topology.size())
        sorting.method = SortMethod::FileHeap;
    if (sorting.method == SortMethod::Search) {
        std::vector<std::vector<int>> known;
        for (const SortMethod method :
             {SortMethod::FileHeap, SortMethod::PriorityHeap, SortMethod::Stack, SortMethod::Queue})
            known.push_back(plainOrder(method, {}));
        const MemoryModel memory(model, analysis, topology, results, included, request.sizes);
        auto [order, lowest] = searchLowMemory(topology, memory, std::move(known), stop);
        sorting.order = std::move(order);
        sorting.lowestPeak = lowest && !memory.guesses().hasUnknown;
    }
    for (const NodeId node : request.given.value_or(std::vector<NodeId>()))
        if (topology.position(node) >= 0)
            sorting.order.push_back(topology.position(node));
    if (sorting.method == SortMethod::Search || sorting.method == SortMethod::Given) {
        const std::size_t given = sorting.order.size();
        sorting.order = closestOrder(topology, sorting.order, listener);
        std::erase_if(sorting.order, [&](int position) { return !included[position]; });
        sorting.order.resize(request.unfinished ? std::min(given, sorting.order.size()) : sorting.order.size());
    } else {
        sorting.order = plainOrder(sorting.method, listener);
    }

    if (request.hideShapeOperators)
        sorting.hidden = markShapeOperators(model, topology, sorting.order, included, results);
    for (int position = 0; position < topology.size(); ++position)
        if (model.dialect->isConstant(model.node(topology.node(position)))) {
            sorting.hidden[position] = sorting.hidden[position] || request.hideConstants;
            sorting.moved[position] = sorting.method == SortMethod::PriorityHeap;
        }
    return sorting;
}

Schedule makeSchedule(const Model& model, const Analysis& analysis, GraphId graph, const ScheduleRequest& request,
                      const std::stop_token& stop) {
    refuseIfUnorderable(model, analysis, graph);
    const Topology topology(model, graph);
    Sorting sorting = sortGraph(model, analysis, topology, request, {}, stop);
    const MemoryModel memory(model, analysis, topology, sorting.results, sorting.included, request.sizes);
    const std::int64_t peak = memory.peakOf(sorting.order);
    std::erase_if(sorting.order, [&](int position) { return static_cast<bool>(sorting.hidden[position]); });
    return {topology.nodes(sorting.order), peak, sorting.lowestPeak, memory.guesses()};
}

} // namespace netwright

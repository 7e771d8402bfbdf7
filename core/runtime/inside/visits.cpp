#include "core/runtime/inside/visits.h"

#include "core/graph/dialect.h"

namespace netwright {

std::pair<ValueId, PlaceView> homeOf(const Model& model, ValueId value, PlaceView place) {
    while (value) {
        const Value& found = model.value(value);
        place = upTo(place, found.graph);
        if (!found.isInput || place.empty() || !place.back().isCall)
            break;
        const std::vector<Port>& ports = model.graph(found.graph).inputs;
        const std::vector<ValueId>& given = model.node(place.back().node).inputs;
        const auto slot = static_cast<std::size_t>(std::ranges::find(ports, value, &Port::value) - ports.begin());
        value = slot < given.size() ? given[slot] : ValueId{};
        place = place.first(place.size() - 1);
    }
    return {value, place};
}

const Summary* innerSummaryOf(const InnerRecord& record, ValueId value, PlaceView home) {
    const auto visit = record.visits.find(home);
    if (visit == record.visits.end())
        return nullptr;
    const auto found = visit->second.find(value);
    return found == visit->second.end() ? nullptr : &found->second;
}

bool forEachStepOf(const Model& model, const InnerRecord& record, NodeId node, PlaceView place,
                   const StepVisitor& visit) {
    if (record.visits.empty())
        return visit(node, place);
    Place bound(std::from_range, place);
    bound.push_back({.node = node, .graph = {0}});
    for (auto next = record.visits.lower_bound(bound); next != record.visits.end();) {
        const Place& inner = next->first;
        if (inner.size() != bound.size() || inner.back().node != node || !liesWithin(inner, place))
            break;
        for (const NodeId member : model.graph(inner.back().graph).nodes)
            if (!model.dialect->isConstant(model.node(member)) && !forEachStepOf(model, record, member, inner, visit))
                return false;
        bound.back() = inner.back();
        ++bound.back().iteration;
        next = record.visits.lower_bound(bound);
    }
    return visit(node, place);
}

Place placeOfFailure(const Model& model, const InnerRecord& record, NodeId holder, NodeId failed) {
    // Calls are entered before their turn, so the one that failed is the one that had got all that the node reads.
    Place found;
    forEachStepOf(model, record, holder, {}, [&](NodeId node, PlaceView place) {
        if (node != failed)
            return true;
        const auto isThere = [&](ValueId read) {
            const auto [value, home] = homeOf(model, read, place);
            return !record.totals.contains(value) || innerSummaryOf(record, value, home);
        };
        const auto isMade = [&](ValueId output) { return innerSummaryOf(record, output, place) != nullptr; };
        if (std::ranges::all_of(readsOf(model, node), isThere) &&
            std::ranges::none_of(model.node(node).outputs, isMade))
            found.assign_range(place);
        return true;
    });
    return found;
}

} // namespace netwright

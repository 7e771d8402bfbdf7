#include "core/formats/listing.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace netwright {
namespace {

std::vector<std::size_t> byPlace(std::span<const StandIn> standIns) {
    std::vector<std::size_t> order(standIns.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return standIns[index].place; });
    return order;
}

} // namespace

std::vector<ListEntry> interleave(const Model& model, std::span<const StandIn> sources,
                                  std::span<const StandIn> sinks) {
    const std::vector<std::size_t> sourceOrder = byPlace(sources);
    const std::vector<std::size_t> sinkOrder = byPlace(sinks);
    std::unordered_map<ValueId, std::size_t> sourcesNeededBy;
    for (std::size_t count = 0; const std::size_t source : sourceOrder)
        sourcesNeededBy.emplace(sources[source].value, ++count);

    std::vector<ListEntry> list;
    std::vector<bool> made(model.nodeCapacity());
    std::size_t sourcesDone = 0;
    std::size_t sinksDone = 0;
    const auto supply = [&](ValueId value) {
        for (const std::size_t needed = sourcesNeededBy[value]; sourcesDone < needed;)
            list.push_back({.standIn = sourceOrder[sourcesDone++]});
    };
    const auto catchUp = [&](bool isEnd) {
        while (true) {
            const StandIn* source = sourcesDone < sources.size() ? &sources[sourceOrder[sourcesDone]] : nullptr;
            const StandIn* sink = sinksDone < sinks.size() ? &sinks[sinkOrder[sinksDone]] : nullptr;
            const NodeId producer = sink ? model.value(sink->value).producer : NodeId{};
            const bool sinkIsDue = sink && sink->place <= list.size() && (!producer || made[producer.index]);
            if (source && (source->place <= list.size() || (isEnd && !sinkIsDue))) {
                list.push_back({.standIn = sourceOrder[sourcesDone++]});
            } else if (sinkIsDue || (sink && isEnd)) {
                supply(sink->value);
                list.push_back({.isSink = true, .standIn = sinkOrder[sinksDone++]});
            } else {
                return;
            }
        }
    };
    for (const NodeId node : model.graph(model.root).nodes) {
        catchUp(false);
        forEachRead(model, model.node(node), supply);
        list.push_back({node});
        made[node.index] = true;
    }
    catchUp(true);
    return list;
}

void keepInOrder(std::span<StandIn> standIns) {
    for (std::size_t index = 1; index < standIns.size(); ++index)
        standIns[index].place = std::max(standIns[index].place, standIns[index - 1].place);
}

} // namespace netwright

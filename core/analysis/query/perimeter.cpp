#include "core/analysis/query/perimeter.h"

#include "core/base/error.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"

#include <algorithm>

namespace netwright {

Perimeter findPerimeter(const Model& model, const Topology& topology, std::span<const NodeId> nodes,
                        Constants constants) {
    const GraphId graph = topology.graph();
    std::vector<bool> inside(topology.size());
    for (const NodeId node : nodes)
        inside[topology.position(node)] = true;

    Perimeter perimeter;
    std::vector<int> readers;
    const auto leave = [&](ValueId value, NodeId reader) {
        if (reader && inside[topology.position(reader)])
            return;
        perimeter.outputs.push_back({value, reader});
        if (reader)
            readers.push_back(topology.position(reader));
    };
    for (const NodeId node : nodes) {
        for (const ValueId read : topology.reads(topology.position(node))) {
            const Value& value = model.value(read);
            const int producer = topology.position(value.producer);
            const bool stored = constants == Constants::AsWeights ? isStored(model, read) : value.weight != nullptr;
            if (!stored && (producer < 0 || !inside[producer]))
                perimeter.inputs.push_back({read, producer < 0 ? NodeId{} : value.producer});
        }
        for (const ValueId output : model.node(node).outputs) {
            if (!output)
                continue;
            for (const Use use : model.value(output).uses)
                leave(output, holderIn(model, graph, use.node));
            for (const GraphId holder : model.value(output).outputOf)
                leave(output, holder == graph ? NodeId{} : holderIn(model, graph, model.graph(holder).owner));
        }
    }

    for (std::vector<Crossing>* side : {&perimeter.inputs, &perimeter.outputs}) {
        std::ranges::sort(*side, {}, [&](const Crossing& crossing) {
            return std::tuple(std::string_view(model.value(crossing.value).name), crossing.value,
                              topology.position(crossing.outside));
        });
        side->erase(std::ranges::unique(*side).begin(), side->end());
    }

    std::vector<bool> downstream = markDescendants(topology, readers);
    for (const Crossing& input : perimeter.inputs)
        if (const int producer = topology.position(input.outside); producer >= 0 && downstream[producer]) {
            downstream[producer] = false;
            perimeter.detours.push_back(input.outside);
        }
    return perimeter;
}

std::vector<ValueId> valuesOf(std::span<const Crossing> side) {
    std::vector<ValueId> values;
    for (const Crossing& crossing : side)
        if (values.empty() || values.back() != crossing.value)
            values.push_back(crossing.value);
    return values;
}

GraphId commonGraph(const Model& model, std::span<const NodeId> nodes) {
    if (nodes.empty())
        refuse("No nodes are given.");
    const GraphId graph = model.node(nodes.front()).graph;
    for (const NodeId node : nodes)
        if (model.node(node).graph != graph) {
            Addresses addresses(model);
            refuse("The nodes {} and {} lie in different graphs.", addresses.mention(nodes.front()),
                   addresses.mention(node));
        }
    return graph;
}

} // namespace netwright

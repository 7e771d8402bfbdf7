#include "core/analysis/query/selection.h"

#include <algorithm>
#include <unordered_set>

namespace netwright {

std::vector<NodeId> grow(const Model& model, const Topology& topology, const Selection& selection, Reach reach,
                         std::span<const std::string> operators) {
    std::vector<bool> marked(topology.size());
    std::vector<int> above;
    std::vector<int> below;
    for (const NodeId node : selection.nodes) {
        const int position = topology.position(node);
        marked[position] = true;
        above.append_range(topology.parents(position));
        below.append_range(topology.children(position));
    }
    if (selection.value) {
        if (const int producer = topology.position(model.value(selection.value).producer); producer >= 0)
            above.push_back(producer);
        for (int position = 0; position < topology.size(); ++position)
            if (std::ranges::binary_search(topology.reads(position), selection.value))
                below.push_back(position);
    }

    if (reach == Reach::Producers || reach == Reach::Readers)
        for (const int position : reach == Reach::Producers ? above : below)
            marked[position] = true;
    const std::vector<bool> ancestors = markAncestors(topology, above);
    const std::vector<bool> descendants = markDescendants(topology, below);
    std::vector<NodeId> nodes;
    for (int position = 0; position < topology.size(); ++position) {
        const bool reached = marked[position] || (reach == Reach::Ancestors && ancestors[position]) ||
                             (reach == Reach::Descendants && descendants[position]) ||
                             (reach == Reach::Between && ancestors[position] && descendants[position]);
        if (reached &&
            (operators.empty() || std::ranges::contains(operators, model.node(topology.node(position)).op.type)))
            nodes.push_back(topology.node(position));
    }
    return nodes;
}

std::vector<NodeId> neighbourhoodOf(const Model& model, const Topology& topology, const Selection& selection,
                                    int depth) {
    Selection above = selection;
    Selection below = selection;
    for (int step = 0; step < depth; ++step) {
        above = {grow(model, topology, above, Reach::Producers)};
        below = {grow(model, topology, below, Reach::Readers)};
    }
    above.nodes.append_range(below.nodes);
    return grow(model, topology, above, Reach::Nothing);
}

Selection surviving(const Model& model, GraphId graph, Selection selection) {
    std::erase_if(selection.nodes,
                  [&](NodeId id) { return !model.find(id) || !model.encloses(graph, model.node(id).graph); });
    if (!selection.nodes.empty()) {
        const auto graphOf = [&](NodeId id) { return model.node(id).graph; };
        const GraphId home = graphOf(std::ranges::min(selection.nodes, {}, graphOf));
        std::erase_if(selection.nodes, [&](NodeId id) { return model.node(id).graph != home; });
    }
    if (const Value* value = model.find(selection.value);
        !value || !(model.encloses(value->graph, graph) || model.encloses(graph, value->graph)))
        selection.value = {};
    return selection;
}

NodeId nodeAt(const Model& model, ValueId value) {
    const Value& found = model.value(value);
    return found.producer || found.uses.empty() ? found.producer : found.uses.front().node;
}

std::vector<ValueId> resultsOf(const Model& model, const Selection& selection) {
    if (selection.value)
        return {selection.value};
    std::unordered_set<ValueId> read;
    for (const NodeId node : selection.nodes)
        read.insert_range(readsOf(model, node));
    std::vector<ValueId> results;
    for (const NodeId node : selection.nodes)
        for (const ValueId output : model.node(node).outputs)
            if (output && !read.contains(output))
                results.push_back(output);
    return results;
}

} // namespace netwright

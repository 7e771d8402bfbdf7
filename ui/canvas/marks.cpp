#include "ui/canvas/marks.h"

#include "core/graph/dialect.h"

namespace netwright {

Overlay overlayOf(const Document& document) {
    const Model& model = document.model();
    Overlay marks{.selected = {std::from_range, document.selection().nodes},
                  .selectedValue = document.selection().value};
    // A constant has no box, so it shows as the rows that hold its value.
    if (const auto& nodes = document.selection().nodes;
        nodes.size() == 1 && model.dialect->isConstant(model.node(nodes[0])) && !model.node(nodes[0]).outputs.empty())
        marks.selectedValue = model.node(nodes[0]).outputs.front();

    // What happens inside a body is marked on the nodes around it too.
    const auto markAround = [&](NodeId node, std::unordered_set<NodeId>& marked) {
        for (; model.find(node); node = model.graph(model.node(node).graph).owner)
            marked.insert(node);
    };
    for (const NodeId node : document.preview().removed) {
        marks.removed.insert(node);
        markAround(node, marks.altered);
    }
    for (const NodeId node : document.preview().altered)
        markAround(node, marks.altered);
    for (const NodeId node : document.found())
        markAround(node, marks.found);
    for (const Problem& problem : document.version()->analysis.problems)
        for (const NodeId node : problem.nodes) {
            markAround(node, marks.faulty);
            if (problem.kind == ProblemKind::Cycle)
                marks.onCycle.insert(node);
        }
    for (int step = 0; const NodeId node : document.schedule().steps)
        marks.steps.emplace(node, ++step);
    if (const std::shared_ptr<const Costs> costs = document.shading() ? document.costs() : nullptr)
        for (NodeId node{0}; node.index < model.nodeCapacity(); ++node.index)
            marks.amounts.push_back(costs->of(node).*document.shading());
    marks.moment = document.moment();
    return marks;
}

} // namespace netwright

#include "ui/canvas/marks.h"

#include "core/graph/dialect.h"
#include "ui/canvas/shading.h"
#include "ui/debug/debugger.h"

namespace netwright {

Overlay overlayOf(const Document& document) {
    const Model& model = document.model();
    Overlay marks{.selected = {std::from_range, document.viewState().selection().nodes},
                  .selectedValue = document.viewState().selection().value};
    // A constant has no box, so it shows as the rows that hold its value.
    if (const auto& nodes = document.viewState().selection().nodes;
        nodes.size() == 1 && model.dialect->isConstant(model.node(nodes[0])) && !model.node(nodes[0]).outputs.empty())
        marks.selectedValue = model.node(nodes[0]).outputs.front();

    // What happens inside a body is marked on the nodes around it too.
    const auto markAround = [&](NodeId node, std::unordered_set<NodeId>& marked) {
        for (; model.find(node); node = model.graph(model.node(node).graph).owner)
            marked.insert(node);
    };
    for (const NodeId node : document.viewState().preview().removed) {
        marks.removed.insert(node);
        markAround(node, marks.altered);
    }
    for (const NodeId node : document.viewState().preview().altered)
        markAround(node, marks.altered);
    for (const NodeId node : document.viewState().found())
        markAround(node, marks.found);
    for (const Problem& problem : document.version()->analysis.problems)
        for (const NodeId node : problem.nodes) {
            markAround(node, marks.faulty);
            if (problem.kind == ProblemKind::Cycle)
                marks.onCycle.insert(node);
        }
    for (int step = 0; const NodeId node : document.orderState().schedule().steps)
        marks.steps.emplace(node, ++step);
    const Debugger& debugger = document.debugger();
    for (const NodeId node : debugger.breakpoints().nodes)
        markAround(node, marks.breakpoints);
    if (const TracePtr trace = debugger.trace()) {
        markAround(trace->failure ? trace->failure->node : NodeId{}, marks.faulty);
        markAround(trace->failure ? trace->failure->inner : NodeId{}, marks.faulty);
        // In another iteration or call, the culprit may be blameless.
        const Spot& culprit = debugger.nonFinite().culprit;
        if (culprit && culprit.isAt(culprit.node, debugger.chosen().placeIn(model.node(culprit.node).graph)))
            markAround(culprit.node, marks.faulty);
        for (const Level& level : culprit.place)
            markAround(level.node, marks.faulty);
        for (const GraphId graph : trace->watched)
            if (debugger.chosen().isIdle(graph))
                marks.idle.insert_range(model.graph(graph).nodes);
        for (const NodeId node : debugger.nonFinite().reached)
            for (const ValueId output : model.node(node).outputs)
                if (const Summary* summary = debugger.chosen().summaryOf(output); summary && summary->nonFinite() > 0)
                    marks.damaged.insert(output);
    }
    if (const TargetKeeper::Fit* fit = document.target().fit())
        for (const auto& [node, reason] : fit->unsupported)
            markAround(node, marks.faulty);
    const ViewState::PreviewColours& colours = document.viewState().previewColours();
    marks.userMarks = colours.marks ? colours.marks : document.marks().all();
    marks.shading = colours.sqnrs.empty() ? shadingOf(document) : shadingBySqnr(colours.sqnrs);
    marks.moment = document.orderState().moment();
    return marks;
}

} // namespace netwright

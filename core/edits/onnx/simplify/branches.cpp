#include "core/edits/onnx/simplify/passes.h"
#include "core/transform/importer.h"
#include "core/transform/new_nodes.h"
#include <ranges>

namespace netwright::simplification {
namespace {

void inlineBranch(Transaction& transaction, Model source, NodeId id, GraphId branch) {
    const Node node = source.node(id);
    Importer importer(transaction, source, "");
    importer.prefixInsideFunctions();
    for (const ValueId captured : capturesOf(source, branch))
        importer.bind(captured, captured);
    std::set<ValueId> bound;
    std::vector<std::pair<ValueId, ValueId>> copies;
    for (const auto& [port, output] : std::views::zip(source.graph(branch).outputs, node.outputs)) {
        const Value& value = source.value(port.value);
        if (output && value.producer && value.graph == branch && bound.insert(port.value).second)
            importer.bind(port.value, output);
        else if (output)
            copies.emplace_back(port.value, output);
    }
    // An exporter states the types that a branch had when it was traced, which its neighbours may now contradict.
    source.editGraph(branch).typeNotes.clear();
    for (const NodeId inner : source.graph(branch).nodes)
        for (const ValueId output : source.node(inner).outputs)
            if (output)
                source.retype(output, {});
    std::vector<NodeId> added = importer.copyContents(branch, node.graph);
    for (const auto& [theirs, output] : copies)
        added.push_back(addNamedNode(
            transaction,
            {.op = {"Identity"}, .inputs = {importer.copyOf(theirs)}, .outputs = {output}, .graph = node.graph}));
    for (const NodeId copy : added)
        transaction.placeAt(copy, id);
}

using Decisions = std::map<NodeId, GraphId>;

void decide(const Model& model, NodeId id, bool condition, Decisions& decided) {
    const Node& node = model.node(id);
    const Attribute* taken = findAttribute(node.attributes, condition ? "then_branch" : "else_branch");
    for (const GraphId branch : taken ? itemsOf<GraphId>(taken->value) : std::span<const GraphId>())
        if (model.graph(branch).inputs.empty() && model.graph(branch).outputs.size() == node.outputs.size())
            decided[id] = branch;
}

Decisions decideByCondition(Sweep& sweep) {
    Decisions decided;
    sweep.forEach({"If"}, [&](NodeId id, const Node& node) {
        decide(sweep.model(), id, sweep.elementsOf(node.inputs.at(0)).at(0).number().value() != 0, decided);
    });
    return decided;
}

void inlineAll(Sweep& sweep, const Decisions& decided) {
    Transaction& transaction = sweep.transaction();
    transaction.settle();
    const Model source = sweep.model();
    // One that lies inside another is decided in the next round.
    std::vector<NodeId> outermost;
    for (const NodeId id : decided | std::views::keys) {
        NodeId holder = source.graph(source.node(id).graph).owner;
        while (holder && !decided.contains(holder))
            holder = source.graph(source.node(holder).graph).owner;
        if (!holder)
            outermost.push_back(id);
    }
    std::vector<ValueId> gone = source.allValues();
    transaction.model().removeNodes(outermost);
    std::erase_if(gone, [&](ValueId value) { return transaction.model().find(source.value(value).graph); });
    transaction.model().removeLooseValues(gone);
    for (const NodeId id : outermost)
        inlineBranch(transaction, source, id, decided.at(id));
    transaction.settle();
    sweep.noteChange();
}

bool hasConflictIn(const Sweep& sweep, GraphId graph) {
    return std::ranges::any_of(sweep.problems(), [graph](const Problem& problem) {
        return problem.graph == graph && problem.kind == ProblemKind::ShapeConflict &&
               problem.severity == Severity::Error;
    });
}

/// Whether, with that branch taken, a node beside the If gets shapes with which it cannot run.
bool onlyFails(Sweep& sweep, NodeId id, bool condition) {
    Transaction trial(makeVersion(sweep.model(), sweep.transaction().stop()), sweep.transaction().stop());
    Sweep copy(trial, {}, false);
    Decisions decided;
    for (decide(copy.model(), id, condition, decided); !decided.empty(); decided = decideByCondition(copy)) {
        inlineAll(copy, decided);
        copy.finishPass();
        copy.inferAgain();
        if (hasConflictIn(copy, sweep.model().node(id).graph))
            return true;
    }
    return false;
}

/// PyTorch exports squeeze() as an If whose branches differ in rank, though what follows takes only one of the two.
Decisions decideByOutcome(Sweep& sweep) {
    constexpr std::size_t mostNodesTried = 200'000;
    const Model& model = sweep.model();
    const auto isRanked = [&](const Port& port) { return sweep.typeOf(port.value).shape.has_value(); };
    Decisions decided;
    std::size_t tried = 0;
    sweep.forEach({"If"}, [&](NodeId id, const Node& node) {
        const bool hidesRank =
            !sweep.typeOf(node.outputs.at(0)).shape && std::ranges::all_of(bodiesOf(node), [&](GraphId branch) {
                return std::ranges::all_of(model.graph(branch).outputs, isRanked);
            });
        if (!hidesRank || model.outermost(node.graph) != model.root || hasConflictIn(sweep, node.graph))
            return;
        tried += model.nodeCapacity();
        if (tried > mostNodesTried)
            return;
        if (const bool thenFails = onlyFails(sweep, id, true); thenFails != onlyFails(sweep, id, false))
            decide(model, id, !thenFails, decided);
    });
    return decided;
}

} // namespace

void decideBranches(Sweep& sweep) {
    Decisions decided = decideByCondition(sweep);
    // Trying each branch is slow, so it waits until nothing else is left to do.
    if (decided.empty() && sweep.isAsInferred())
        decided = decideByOutcome(sweep);
    if (!decided.empty())
        inlineAll(sweep, decided);
}

} // namespace netwright::simplification

#include "core/analysis/diff/changes.h"

#include "core/analysis/query/summary.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/abilities.h"
#include "core/graph/tensors.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright {
namespace {

/// The dense tensors that the differing elements hold in one of the two versions.
std::set<const Tensor*> tensorsAmong(const Model& model, const Difference& difference) {
    std::set<const Tensor*> tensors;
    for (const NodeId id : difference.nodes)
        if (const Node* node = model.find(id))
            tensors.insert_range(tensorsOf(*node));
    for (const ValueId id : difference.values)
        if (const Value* value = model.find(id); value && value->weight)
            tensors.insert_range(partsOf(*value->weight));
    return tensors;
}

std::int64_t bytesOnlyIn(const std::set<const Tensor*>& tensors, const std::set<const Tensor*>& others) {
    std::int64_t bytes = 0;
    for (const Tensor* tensor : tensors)
        bytes = cappedSum(bytes, others.contains(tensor) ? 0 : tensor->storedBytes());
    return bytes;
}

std::vector<std::string> describePorts(const Version& version, std::span<const ValueId> ports) {
    std::vector<std::string> lines;
    for (const ValueId port : ports)
        lines.push_back(text("{} ({})", version.model.value(port).name, describe(version.analysis.typeOf(port))));
    return lines;
}

std::int64_t countMoved(const Model& before, const Model& after) {
    std::int64_t moved = 0;
    for (const GraphId graph : after.allGraphs()) {
        if (!before.find(graph))
            continue;
        std::vector<NodeId> was = before.graph(graph).nodes;
        std::vector<NodeId> now = after.graph(graph).nodes;
        std::erase_if(was, [&](NodeId id) { return !after.find(id); });
        std::erase_if(now, [&](NodeId id) { return !before.find(id); });
        for (std::size_t position = 0; position < std::min(was.size(), now.size()); ++position)
            moved += was[position] != now[position] ? 1 : 0;
    }
    return moved;
}

/// Extracting from a subgraph copies its nodes into a new main graph. To the user, those are kept.
void forgetCopies(const Model& before, const Model& after, Changes& changes) {
    const auto identityOf = [](const Model& model, NodeId id) {
        const Node& node = model.node(id);
        const auto output = std::ranges::find_if(node.outputs, [](ValueId value) { return static_cast<bool>(value); });
        return std::tuple(node.op.type, node.name, output == node.outputs.end() ? "" : model.value(*output).name);
    };
    std::map<decltype(identityOf(before, {})), std::vector<NodeId>> namesakes;
    for (const NodeId id : changes.removed)
        namesakes[identityOf(before, id)].push_back(id);
    // Two branches may use the same names, and the one that was copied has the most of the copies.
    std::map<GraphId, int> votes;
    for (const NodeId copy : changes.added)
        for (const NodeId original : namesakes[identityOf(after, copy)])
            ++votes[before.node(original).graph];
    std::set<NodeId> kept;
    std::erase_if(changes.added, [&](NodeId copy) {
        const std::vector<NodeId>& originals = namesakes[identityOf(after, copy)];
        if (!originals.empty())
            kept.insert(std::ranges::max(originals, {}, [&](NodeId id) { return votes[before.node(id).graph]; }));
        return !originals.empty();
    });
    std::erase_if(changes.removed, [&](NodeId id) { return kept.contains(id); });
    changes.weightsRemoved =
        std::max<std::int64_t>(0, changes.weightsRemoved - std::ssize(after.graph(after.root).weights));
}

void writeSentences(const Version& before, const Version& after, const Difference& difference, Changes& changes) {
    const auto say = [&](std::string_view verb, std::initializer_list<std::pair<std::int64_t, std::string_view>> counts,
                         std::int64_t bytes) {
        std::vector<std::string> parts;
        for (const auto& [count, noun] : counts)
            if (count > 0)
                parts.push_back(counted(count, noun));
        if (!parts.empty())
            changes.sentences.push_back(
                text("{} {}{}.", verb, listed(parts), bytes > 0 ? " (" + humanBytes(bytes) + ")" : ""));
    };
    const auto isRenamed = [&](ValueId id) {
        return before.model.find(id) && after.model.find(id) &&
               before.model.value(id).name != after.model.value(id).name;
    };
    say("Removes",
        {{std::ssize(changes.removed), "node"},
         {changes.weightsRemoved, "weight"},
         {changes.functionsRemoved, "function"}},
        changes.bytesRemoved);
    say("Adds", {{std::ssize(changes.added), "node"}}, changes.bytesAdded);
    say("Changes", {{std::ssize(changes.altered), "node"}}, 0);
    say("Moves", {{changes.moved, "node"}}, 0);
    say("Renames", {{std::ranges::count_if(difference.values, isRenamed), "value"}}, 0);

    const auto sayPorts = [&](std::string_view side, auto portsOf) {
        std::vector<std::string> now = describePorts(after, portsOf(after.model));
        std::vector<std::string> was = describePorts(before, portsOf(before.model));
        if (now == was)
            return;
        // Of a long list, only the ports that go or come are worth reading.
        const std::set<std::string> both(
            std::from_range, now | std::views::filter([old = std::set(std::from_range, was)](const std::string& port) {
                                 return old.contains(port);
                             }));
        if (both.size() <= 3)
            return changes.sentences.push_back(text("{} become: {}.", side, now.empty() ? "none" : listed(now, 4)));
        for (const auto& [ports, verb] : {std::pair(&was, "lose"), std::pair(&now, "gain")})
            if (std::erase_if(*ports, [&](const std::string& port) { return both.contains(port); }); !ports->empty())
                changes.sentences.push_back(text("{} {}: {}.", side, verb, listed(*ports, 2)));
    };
    sayPorts("Inputs", [](const Model& model) { return fedInputs(model, model.root); });
    sayPorts("Outputs", [](const Model& model) { return valuesOf(model.graph(model.root).outputs); });
    if (after.model.dialect->ability<HasOpsets>() && describe(before.model.opsets) != describe(after.model.opsets))
        changes.sentences.push_back(text("The model moves to {}.", describe(after.model.opsets)));
    const auto outputsDiffer = [&](GraphId id) {
        return before.model.find(id) &&
               valuesOf(before.model.graph(id).outputs) != valuesOf(after.model.graph(id).outputs);
    };
    if (changes.sentences.empty() && std::ranges::any_of(after.model.allGraphs(), outputsDiffer))
        changes.sentences.emplace_back("Rewires an output.");
    if (before.model.record != after.model.record)
        changes.sentences.emplace_back("Changes the metadata.");
    if (changes.sentences.empty() && !difference.values.empty())
        changes.sentences.push_back(text("Changes {}.", countOf(difference.values, "value")));
}

} // namespace

Changes findChanges(const Version& before, const Version& after) {
    Changes changes;
    const Difference difference = after.model.differenceFrom(before.model);
    for (const NodeId id : difference.nodes)
        (!after.model.find(id)   ? changes.removed
         : before.model.find(id) ? changes.altered
                                 : changes.added)
            .push_back(id);
    for (const ValueId id : difference.values)
        if (const Value *now = after.model.find(id), *was = before.model.find(id);
            now && was && now->weight && was->weight && now->weight != was->weight)
            for (const Use use : now->uses)
                if (before.model.find(use.node))
                    changes.altered.push_back(use.node);
    std::ranges::sort(changes.altered);
    changes.altered.erase(std::ranges::unique(changes.altered).begin(), changes.altered.end());
    for (const GraphId graph : before.model.allGraphs())
        for (const ValueId weight : before.model.graph(graph).weights)
            changes.weightsRemoved += after.model.find(weight) && after.model.value(weight).weight ? 0 : 1;
    if (after.model.root != before.model.root)
        forgetCopies(before.model, after.model, changes);
    changes.functionsRemoved =
        std::ranges::count_if(before.model.functions, [&](GraphId id) { return !after.model.find(id); });
    changes.moved = countMoved(before.model, after.model);

    const auto tensorsBefore = tensorsAmong(before.model, difference);
    const auto tensorsAfter = tensorsAmong(after.model, difference);
    changes.bytesRemoved = bytesOnlyIn(tensorsBefore, tensorsAfter);
    changes.bytesAdded = bytesOnlyIn(tensorsAfter, tensorsBefore);
    changes.newProblems = newProblems(before.analysis.problems, after.analysis.problems);
    writeSentences(before, after, difference, changes);
    return changes;
}

} // namespace netwright

#include "core/analysis/changes.h"

#include "core/analysis/summary.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/tensors.h"

#include <algorithm>
#include <unordered_set>

namespace netwright {
namespace {

bool differ(const Node& a, const Node& b) {
    return &a != &b && (a.op != b.op || a.inputs != b.inputs || a.outputs != b.outputs ||
                        a.attributes != b.attributes || a.name != b.name || a.priority != b.priority);
}

std::int64_t bytesOnlyIn(const std::vector<const Tensor*>& tensors, const std::vector<const Tensor*>& others) {
    const std::unordered_set<const Tensor*> shared(others.begin(), others.end());
    std::int64_t bytes = 0;
    for (const Tensor* tensor : tensors)
        bytes = cappedSum(bytes, shared.contains(tensor) ? 0 : tensor->storedBytes());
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

void writeSentences(const Version& before, const Version& after, Changes& changes) {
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
        return before.model.find(id) && before.model.value(id).name != after.model.value(id).name;
    };
    say("Removes",
        {{std::ssize(changes.removed), "node"},
         {changes.weightsRemoved, "weight"},
         {changes.functionsRemoved, "function"}},
        changes.bytesRemoved);
    say("Adds", {{std::ssize(changes.added), "node"}}, changes.bytesAdded);
    say("Changes", {{std::ssize(changes.altered), "node"}}, 0);
    say("Moves", {{changes.moved, "node"}}, 0);
    say("Renames", {{std::ranges::count_if(after.model.allValues(), isRenamed), "value"}}, 0);

    const auto sayPorts = [&](std::string_view side, auto portsOf) {
        const auto now = describePorts(after, portsOf(after.model));
        if (now != describePorts(before, portsOf(before.model)))
            changes.sentences.push_back(text("{} become: {}.", side, now.empty() ? "none" : listed(now, 4)));
    };
    sayPorts("Inputs", [](const Model& model) { return fedInputs(model, model.root); });
    sayPorts("Outputs", [](const Model& model) { return valuesOf(model.graph(model.root).outputs); });
    if (describe(before.model.opsets) != describe(after.model.opsets))
        changes.sentences.push_back(text("The model moves to {}.", describe(after.model.opsets)));
    const auto outputsDiffer = [&](GraphId id) {
        return before.model.find(id) &&
               valuesOf(before.model.graph(id).outputs) != valuesOf(after.model.graph(id).outputs);
    };
    if (changes.sentences.empty() && std::ranges::any_of(after.model.allGraphs(), outputsDiffer))
        changes.sentences.emplace_back("Rewires an output.");
}

} // namespace

Changes findChanges(const Version& before, const Version& after) {
    Changes changes;
    for (const NodeId id : before.model.allNodes()) {
        if (const Node* now = after.model.find(id); !now)
            changes.removed.push_back(id);
        else if (differ(before.model.node(id), *now))
            changes.altered.push_back(id);
    }
    for (const NodeId id : after.model.allNodes())
        if (!before.model.find(id))
            changes.added.push_back(id);
    for (const GraphId graph : before.model.allGraphs())
        for (const ValueId weight : before.model.graph(graph).weights)
            changes.weightsRemoved += after.model.find(weight) && after.model.value(weight).weight ? 0 : 1;
    changes.functionsRemoved =
        std::ranges::count_if(before.model.functions, [&](GraphId id) { return !after.model.find(id); });
    changes.moved = countMoved(before.model, after.model);

    const auto tensorsBefore = allTensors(before.model);
    const auto tensorsAfter = allTensors(after.model);
    changes.bytesRemoved = bytesOnlyIn(tensorsBefore, tensorsAfter);
    changes.bytesAdded = bytesOnlyIn(tensorsAfter, tensorsBefore);
    changes.newProblems = newProblems(before.analysis.problems, after.analysis.problems);
    writeSentences(before, after, changes);
    return changes;
}

} // namespace netwright

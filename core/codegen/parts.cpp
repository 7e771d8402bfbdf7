#include "core/codegen/parts.h"

#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace netwright::codegen {
namespace {

void setPath(Source& source, NodeId id, const std::function<void(std::vector<int>&)>& change) {
    change(source.notes[id.index].path);
    for (const GraphId body : bodiesOf(source.model().node(id)))
        for (const NodeId inner : source.model().graph(body).nodes)
            setPath(source, inner, change);
}

/// A node with all that it needs from inside a part, unless that is much, or rests on what is learnt.
std::vector<NodeId> needsWithin(const Source& source, NodeId start, int part) {
    constexpr std::size_t most = 64;
    const Model& model = source.model();
    std::vector<NodeId> nodes{start};
    for (std::size_t next = 0; next < nodes.size(); ++next)
        for (const ValueId read : readsOf(model, nodes[next])) {
            const NodeId producer = model.value(read).producer;
            if (isTrainable(model, read) || nodes.size() > most || !bodiesOf(model.node(nodes[next])).empty())
                return {};
            if (producer && !isStored(model, read) && std::ranges::contains(source.noteOf(producer).path, part) &&
                !std::ranges::contains(nodes, producer))
                nodes.push_back(producer);
        }
    return nodes;
}

/// An exporter computes what all layers share, such as a rotary table, in the first one. It moves out of that, so that
/// the first is like the rest.
void hoistSharedWork(Source& source) {
    const Model& model = source.model();
    const auto stemOf = [&](int part) { return splitNumber(source.parts[part].name).first; };
    for (const NodeId id : model.graph(model.root).nodes)
        for (const ValueId output : model.node(id).outputs)
            for (const Use use :
                 output && !isStored(model, output) ? model.value(output).uses : std::span<const Use>()) {
                const std::vector<int> own = source.noteOf(id).path;
                const std::vector<int>& other = source.noteOf(use.node).path;
                const auto [first, second] = std::ranges::mismatch(own, other);
                if (first == own.end() || second == other.end() || !source.parts[*first].function.empty() ||
                    stemOf(*first) != stemOf(*second))
                    continue;
                // What a layer hands only to the next is its result.
                const auto isElsewhere = [&](Use any) {
                    return !std::ranges::contains(source.noteOf(any.node).path, *second);
                };
                for (const NodeId moved : std::ranges::any_of(model.value(output).uses, isElsewhere)
                                              ? needsWithin(source, id, *first)
                                              : std::vector<NodeId>())
                    source.notes[moved.index].path.resize(first - own.begin());
            }
}

} // namespace

void tidyParts(Source& source) {
    constexpr std::size_t mostPassedThrough = 8;
    hoistSharedWork(source);
    const Model& model = source.model();
    std::vector<std::size_t> statements(source.parts.size());
    std::vector<std::set<ValueId>> inputs(source.parts.size());
    std::vector<bool> isContainer(source.parts.size(), true);
    std::size_t all = 0;
    for (const NodeId id : model.allNodes()) {
        const Source::Note& note = source.noteOf(id);
        all += note.isStatement ? 1 : 0;
        for (const int part : note.path) {
            statements[part] += note.isStatement ? 1 : 0;
            const auto isMember = [&](const std::string& step) {
                return splitNumber(step).first == source.parts[part].name + ".";
            };
            isContainer[part] = isContainer[part] && (!note.isStatement || std::ranges::any_of(note.scope, isMember));
            for (const ValueId input : model.node(id).inputs)
                if (input && model.value(input).isInput && !model.value(input).weight)
                    inputs[part].insert(input);
        }
    }
    // A class is worth nothing for one statement, for numbered members alone, or to hand a cache of many inputs on.
    for (Source::Note& note : source.notes)
        std::erase_if(note.path, [&](int part) {
            return source.parts[part].function.empty() &&
                   (statements[part] < 2 || isContainer[part] ||
                    (2 * statements[part] > all && inputs[part].size() > mostPassedThrough));
        });
}

std::vector<Unit> unitsOf(Source& source, std::span<const NodeId> nodes, std::size_t depth) {
    const Model& model = source.model();
    while (true) {
        std::vector<Unit> units;
        std::map<int, std::size_t> unitOfPart;
        std::unordered_map<NodeId, std::size_t> unitOfNode;
        for (const NodeId id : nodes) {
            const std::vector<int>& path = source.noteOf(id).path;
            const int part = depth < path.size() ? path[depth] : -1;
            const std::size_t index = unitOfNode[id] =
                part < 0 ? units.size() : unitOfPart.try_emplace(part, units.size()).first->second;
            (index < units.size() ? units[index] : units.emplace_back(Unit{.part = part})).nodes.push_back(id);
        }
        std::vector<std::vector<std::size_t>> readers(units.size());
        std::vector<int> waiting(units.size());
        for (const NodeId id : nodes)
            forEachRead(model, model.node(id), [&](ValueId read) {
                if (const auto maker = unitOfNode.find(model.value(read).producer);
                    maker != unitOfNode.end() && maker->second != unitOfNode[id])
                    ++waiting[readers[maker->second].emplace_back(unitOfNode[id])];
            });
        std::set<std::size_t> ready;
        for (std::size_t index = 0; index < units.size(); ++index)
            if (waiting[index] == 0)
                ready.insert(index);
        std::vector<Unit> sorted;
        while (!ready.empty()) {
            const std::size_t next = ready.extract(ready.begin()).value();
            sorted.push_back(std::move(units[next]));
            for (const std::size_t reader : readers[next])
                if (--waiting[reader] == 0)
                    ready.insert(reader);
        }
        if (sorted.size() == units.size())
            return sorted;
        // The first node that is left is ready itself, so its part is what holds it back.
        const Unit& stuck = units[std::ranges::find_if(waiting, [](int count) { return count > 0; }) - waiting.begin()];
        for (const NodeId id : stuck.nodes)
            setPath(source, id, [&](std::vector<int>& path) { std::erase(path, stuck.part); });
    }
}

} // namespace netwright::codegen

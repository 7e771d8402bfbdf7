#include "core/analysis/groups/grouping_index.h"

#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

constexpr std::size_t deepestScope = 32;

std::uint64_t hashOf(const Model& model, const Node& node) {
    std::string key = node.op.type;
    for (const Attribute& attribute : node.attributes)
        if (itemsOf<GraphId>(attribute.value).empty())
            appendSignature(key, attribute);
    for (const ValueId input : node.inputs)
        if (input && model.value(input).weight)
            for (const std::int64_t size : model.value(input).weight->sizes)
                appendSignature(key, size);
    return std::hash<std::string>()(key);
}

} // namespace

void GroupingIndex::follow(const Model& model) {
    const Model earlier = std::exchange(m_model, model);
    const Difference difference = model.differenceFrom(earlier);
    m_traits.resize(model.nodeCapacity());
    std::vector<bool> stale(model.nodeCapacity());
    for (const NodeId node : difference.nodes)
        if (model.find(node))
            stale[node.index] = true;
    const auto mark = [&](NodeId node) { node ? void(stale[node.index] = true) : void(); };
    for (const ValueId id : difference.values)
        if (const Value *now = model.find(id), *was = earlier.find(id); now) {
            mark(now->producer);
            if (!was || now->weight != was->weight || now->producer != was->producer)
                for (const Use use : now->uses)
                    mark(use.node);
        }
    for (const GraphId graph : model.allGraphs())
        mark(model.graph(graph).owner);
    for (std::uint32_t index = 0; index < stale.size(); ++index)
        if (stale[index])
            learn({index});
}

void GroupingIndex::learn(NodeId id) {
    const Node& node = m_model.node(id);
    std::vector<Source> sources;
    forEachRead(m_model, node, [&](ValueId read) {
        sources.push_back({read, m_model.value(read).producer, m_model.value(read).weight != nullptr});
    });
    Trait& trait = m_traits[id.index];
    if (sources.size() > trait.sourceCount) {
        trait.firstSource = static_cast<std::uint32_t>(m_sources.size());
        m_sources.resize(m_sources.size() + sources.size());
    }
    std::ranges::copy(sources, m_sources.begin() + trait.firstSource);
    const auto [operation, isUnknown] = m_operations.try_emplace(node.op);
    if (isUnknown)
        operation->second = operationOf(*m_model.dialect, node.op);
    trait = {.constant = m_model.dialect->isConstant(node),
             .folded = isFolded(m_model, node),
             .hasBodies = !bodiesOf(node).empty(),
             .readsOnlyShapes = m_model.dialect->readsOnlyShapes(node),
             .operation = operation->second,
             .output = node.outputs.empty() ? ValueId{} : node.outputs.front(),
             .firstSource = trait.firstSource,
             .sourceCount = static_cast<std::uint32_t>(sources.size())};
    if (trait.constant)
        return;
    trait.hash = hashOf(m_model, node);
    for (const std::string& name : m_model.dialect->scopeOf(node) | std::views::take(deepestScope)) {
        const auto [child, isNew] = m_scopes[trait.scope].children.try_emplace(name, static_cast<int>(m_scopes.size()));
        const int parent = std::exchange(trait.scope, child->second);
        if (isNew)
            m_scopes.push_back({name, parent});
    }
}

} // namespace netwright

#include "core/analysis/groups/groups.h"

#include "core/analysis/groups/repeats.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"

#include <numeric>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

/// Smaller graphs are easy to read as they are, and get only the groups that their names spell out.
constexpr std::size_t fewestForMadeUpGroups = 100;
constexpr std::size_t shortestRun = 8;
constexpr std::size_t longestRun = 200;

GroupingIndex traitsOf(const Model& model) {
    GroupingIndex traits;
    traits.follow(model);
    return traits;
}

} // namespace

Groups::Groups(const Model& model, GraphId graph) : Groups(model, graph, traitsOf(model)) {}

Groups::Groups(const Model& model, GraphId graph, const GroupingIndex& traits)
    : m_topology(model, graph, traits), m_groupAt(m_topology.size()), m_aroundInputs(m_topology.size()),
      m_folded(m_topology.size()) {
    const auto isConstant = [&](int position) { return traits[m_topology.node(position)].constant; };
    std::vector<int> operators(std::from_range, std::views::iota(0, m_topology.size()));
    std::erase_if(operators, isConstant);
    m_groups.push_back({.size = std::ssize(operators)});
    groupByScope(traits, operators);
    adoptStrays(model, operators);

    if (operators.size() >= fewestForMadeUpGroups) {
        if (std::ranges::count(operators, 0, [&](int position) { return m_groupAt[position]; }) * 10 >
            std::ssize(operators) * 7) {
            // A file may interleave its layers. Walking up from the results brings each together.
            m_groups = {{.size = std::ssize(operators)}};
            std::ranges::fill(m_groupAt, 0);
            std::vector<int> starts = operators;
            std::ranges::stable_partition(starts, [&](int position) { return m_topology.children(position).empty(); });
            operators =
                postOrder(m_topology.size(), starts, [&](int position) { return m_topology.parents(position); });
            std::erase_if(operators, isConstant);
            groupByRepetition(model, operators);
        }
        bundleLooseRuns(model, operators);
    }
    findAlike(traits, operators);

    for (int position = 0; position < m_topology.size(); ++position) {
        if (isConstant(position) && !m_topology.children(position).empty())
            m_groupAt[position] = m_groupAt[m_topology.children(position).front()];
        const NodeId node = m_topology.node(position);
        m_groups[m_groupAt[position]].nodes.push_back(node);
        m_folded[position] = traits[node].folded;
        int& around = m_aroundInputs[position] = traits[node].hasBodies ? 0 : m_groupAt[position];
        for (const GroupingIndex::Source& source : traits.sourcesOf(node))
            if (const int producer = m_topology.position(source.producer);
                !source.isWeight && (producer < 0 || !isConstant(producer)))
                around = producer < 0 ? 0 : commonGroup(around, m_groupAt[producer]);
    }
}

int Groups::add(int parent, std::string name, const std::string& step, std::int64_t size) {
    const int index = static_cast<int>(m_groups.size());
    m_groups[parent].groups.push_back(index);
    m_groups.push_back(
        {.name = std::move(name), .path = m_groups[parent].path + "/" + step, .parent = parent, .size = size});
    return index;
}

void Groups::groupByScope(const GroupingIndex& traits, std::span<const int> operators) {
    // The scopes that this graph has, in the order in which it meets them.
    struct Scope {
        int source = 0;
        int parent = -1;
        std::int64_t size = 0;
    };
    std::vector<Scope> scopes(1);
    std::unordered_map<int, int> met{{0, 0}};
    const auto meet = [&](this const auto& self, int source) -> int {
        if (const auto found = met.find(source); found != met.end())
            return found->second;
        const int parent = self(traits.scope(source).parent);
        scopes.push_back({source, parent});
        return met[source] = static_cast<int>(scopes.size()) - 1;
    };
    for (const int position : operators) {
        m_groupAt[position] = meet(traits[m_topology.node(position)].scope);
        ++scopes[m_groupAt[position]].size;
    }
    for (const Scope& scope : scopes | std::views::drop(1) | std::views::reverse)
        scopes[scope.parent].size += scope.size;

    // A scope of one node, or of all that its parent has, says nothing.
    std::vector<int> groupOfScope(scopes.size());
    for (std::size_t at = 1; at < scopes.size(); ++at) {
        const Scope& scope = scopes[at];
        const int parent = groupOfScope[scope.parent];
        const std::string& name = traits.scope(scope.source).name;
        groupOfScope[at] =
            scope.size < 2 || scope.size == m_groups[parent].size ? parent : add(parent, name, name, scope.size);
    }
    for (const int position : operators)
        m_groupAt[position] = groupOfScope[m_groupAt[position]];
}

void Groups::adoptStrays(const Model& model, std::span<const int> operators) {
    // Exporters leave some helper nodes unnamed. Outside the group that they serve, they would make a cycle with it.
    const auto commonAround = [&](auto positions, auto neighboursOf) {
        std::vector<int> around(m_topology.size(), -1);
        for (const int position : positions) {
            if (m_groupAt[position] != 0 || model.node(m_topology.node(position)).name.contains('/')) {
                around[position] = m_groupAt[position];
                continue;
            }
            for (const int neighbour : neighboursOf(position))
                if (const int other = around[neighbour]; other >= 0)
                    around[position] = around[position] < 0 ? other : commonGroup(around[position], other);
        }
        return around;
    };
    const std::vector<int> above = commonAround(operators, [&](int position) { return m_topology.parents(position); });
    const std::vector<int> below =
        commonAround(operators | std::views::reverse, [&](int position) { return m_topology.children(position); });
    for (const int position : operators) {
        if (m_groupAt[position] != 0 || below[position] <= 0)
            continue;
        m_groupAt[position] = above[position] < 0 ? below[position] : commonGroup(above[position], below[position]);
        for (int group = m_groupAt[position]; group > 0; group = m_groups[group].parent)
            ++m_groups[group].size;
    }
}

void Groups::groupByRepetition(const Model& model, std::span<const int> operators) {
    std::vector<std::uint64_t> types;
    std::vector<int> placeOf(m_topology.size());
    for (const int position : operators) {
        placeOf[position] = static_cast<int>(types.size());
        types.push_back(std::hash<std::string>()(model.node(m_topology.node(position)).op.type));
    }
    std::vector<int> crossing(operators.size() + 1);
    for (const int position : operators) {
        int last = placeOf[position];
        for (const int child : m_topology.children(position))
            last = std::max(last, placeOf[child]);
        ++crossing[placeOf[position] + 1];
        --crossing[last + 1];
    }
    std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());

    for (const auto& [start, length] : findRepeats(types, crossing)) {
        const std::string name = text("block {}", m_groups.size());
        const int group = add(0, name, name, static_cast<std::int64_t>(length));
        m_groups[group].isMadeUp = true;
        for (const int position : operators.subspan(start, length))
            m_groupAt[position] = group;
    }
}

void Groups::bundleLooseRuns(const Model& model, std::span<const int> operators) {
    // A stretch of a valid order has no path that leaves it and comes back, so it closes without making a cycle.
    std::vector<std::size_t> loose(m_groups.size());
    for (const int position : operators)
        ++loose[m_groupAt[position]];
    const std::vector<int> groupAt = m_groupAt;
    const auto typeAt = [&](int position) { return model.node(m_topology.node(position)).op.type; };
    for (const auto run : operators | std::views::chunk_by([&](int a, int b) { return groupAt[a] == groupAt[b]; })) {
        const int parent = groupAt[run.front()];
        if (loose[parent] < (isBulk(parent) && !m_groups[parent].groups.empty() ? 3 * shortestRun : 2 * longestRun))
            continue;
        for (const auto part : run | std::views::chunk(longestRun)) {
            if (part.size() < shortestRun)
                continue;
            const int group = add(parent, typeAt(part.front()) + " … " + typeAt(part.back()),
                                  text("~{}", m_groups[parent].groups.size()), std::ssize(part));
            m_groups[group].isMadeUp = true;
            for (const int position : part)
                m_groupAt[position] = group;
        }
    }
}

void Groups::findAlike(const GroupingIndex& traits, std::span<const int> operators) {
    // Each node and wire counts in the innermost group around it, by where it stands from that group's start.
    std::vector<std::uint64_t> hashes(m_groups.size());
    std::vector<int> starts(m_groups.size(), -1);
    std::vector<int> placeOf(m_topology.size());
    for (int place = 0; const int position : operators)
        placeOf[position] = place++;
    for (const int position : operators) {
        const int own = m_groupAt[position];
        for (int group = own; group >= 0 && starts[group] < 0; group = m_groups[group].parent)
            starts[group] = placeOf[position];
        hashes[own] = mixed(hashes[own], traits[m_topology.node(position)].hash);
        for (std::uint64_t slot = 0;
             const GroupingIndex::Source& source : traits.sourcesOf(m_topology.node(position))) {
            ++slot;
            const int producer = m_topology.position(source.producer);
            if (producer < 0 || traits[m_topology.node(producer)].constant)
                continue;
            const int group = commonGroup(m_groupAt[producer], own);
            for (const int end : {position, producer})
                hashes[group] =
                    mixed(hashes[group], slot << 32 | static_cast<std::uint32_t>(placeOf[end] - starts[group]));
        }
    }
    for (std::size_t group = m_groups.size() - 1; group > 0; --group)
        hashes[m_groups[group].parent] = mixed(hashes[m_groups[group].parent], hashes[group]);
    std::unordered_map<std::uint64_t, int> counts;
    for (std::size_t group = 1; group < m_groups.size(); ++group)
        m_groups[group].ordinal = ++counts[hashes[group]];
    for (std::size_t group = 1; group < m_groups.size(); ++group)
        m_groups[group].alike = counts[m_groups[group].likeness = hashes[group]];
}

int Groups::commonGroup(int a, int b) const {
    while (a != b)
        a > b ? a = m_groups[a].parent : b = m_groups[b].parent;
    return a;
}

std::vector<NodeId> Groups::nodesIn(int group) const {
    std::vector<NodeId> nodes;
    for (std::vector<int> pending{group}; !pending.empty();) {
        const Group& next = m_groups[pending.back()];
        pending.pop_back();
        nodes.append_range(next.nodes);
        pending.append_range(next.groups | std::views::reverse);
    }
    return nodes;
}

} // namespace netwright

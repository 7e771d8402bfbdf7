#include "core/analysis/groups.h"

#include "core/analysis/repeats.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"

#include <numeric>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

constexpr std::size_t deepestScope = 32;
/// Smaller graphs are easy to read as they are, and get only the groups that their names spell out.
constexpr std::size_t fewestForMadeUpGroups = 100;
constexpr std::size_t shortestRun = 8;
constexpr std::size_t longestRun = 200;

struct Scope {
    std::string name;
    int parent = -1;
    std::map<std::string, int> children;
    std::int64_t size = 0;
};

std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
    hash = (hash ^ more) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 32);
}

/// A node's operator, attributes and weight shapes.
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

Groups::Groups(const Model& model, GraphId graph) : m_topology(model, graph), m_groupAt(m_topology.size()) {
    const auto isConstant = [&](int position) {
        return model.dialect->isConstant(model.node(m_topology.node(position)));
    };
    std::vector<int> operators(std::from_range, std::views::iota(0, m_topology.size()));
    std::erase_if(operators, isConstant);
    m_groups.push_back({.size = std::ssize(operators)});
    groupByScope(model, operators);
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
    findAlike(model, operators);

    for (int position = 0; position < m_topology.size(); ++position) {
        if (isConstant(position) && !m_topology.children(position).empty())
            m_groupAt[position] = m_groupAt[m_topology.children(position).front()];
        m_groups[m_groupAt[position]].nodes.push_back(m_topology.node(position));
    }
}

int Groups::add(int parent, std::string name, const std::string& step, std::int64_t size) {
    const int index = static_cast<int>(m_groups.size());
    m_groups[parent].groups.push_back(index);
    m_groups.push_back(
        {.name = std::move(name), .path = m_groups[parent].path + "/" + step, .parent = parent, .size = size});
    return index;
}

void Groups::groupByScope(const Model& model, std::span<const int> operators) {
    std::vector<Scope> scopes(1);
    for (const int position : operators) {
        int& at = m_groupAt[position];
        for (const std::string& name :
             model.dialect->scopeOf(model.node(m_topology.node(position))) | std::views::take(deepestScope)) {
            const auto [child, isNew] = scopes[at].children.try_emplace(name, static_cast<int>(scopes.size()));
            const int parent = std::exchange(at, child->second);
            if (isNew)
                scopes.push_back({name, parent});
        }
        ++scopes[at].size;
    }
    for (const Scope& scope : scopes | std::views::drop(1) | std::views::reverse)
        scopes[scope.parent].size += scope.size;

    // A scope of one node, or of all that its parent has, says nothing.
    std::vector<int> groupOfScope(scopes.size());
    for (std::size_t at = 1; at < scopes.size(); ++at) {
        const Scope& scope = scopes[at];
        const int parent = groupOfScope[scope.parent];
        groupOfScope[at] = scope.size < 2 || scope.size == m_groups[parent].size
                               ? parent
                               : add(parent, scope.name, scope.name, scope.size);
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
            for (const int position : part)
                m_groupAt[position] = group;
        }
    }
}

void Groups::findAlike(const Model& model, std::span<const int> operators) {
    std::vector<std::uint64_t> hashes(m_groups.size());
    std::vector<int> placeOf(m_topology.size());
    for (int place = 0; const int position : operators) {
        placeOf[position] = place++;
        const Node& node = model.node(m_topology.node(position));
        const std::uint64_t own = hashOf(model, node);
        for (int group = m_groupAt[position]; group > 0; group = m_groups[group].parent) {
            hashes[group] = mixed(hashes[group], own);
            // A wire inside the group counts by its length, and all that come from outside are the same.
            for (const ValueId input : node.inputs) {
                const int producer =
                    input && !isStored(model, input) ? m_topology.position(model.value(input).producer) : -1;
                const bool inside = producer >= 0 && commonGroup(m_groupAt[producer], group) == group;
                hashes[group] = mixed(hashes[group],
                                      inside ? static_cast<std::uint64_t>(placeOf[position] - placeOf[producer]) : 0);
            }
        }
    }
    std::unordered_map<std::uint64_t, int> counts;
    for (std::size_t group = 1; group < m_groups.size(); ++group)
        m_groups[group].ordinal = ++counts[hashes[group]];
    for (std::size_t group = 1; group < m_groups.size(); ++group)
        m_groups[group].alike = counts[hashes[group]];
}

int Groups::commonGroup(int a, int b) const {
    while (a != b)
        a > b ? a = m_groups[a].parent : b = m_groups[b].parent;
    return a;
}

std::vector<NodeId> Groups::nodesIn(int group) const {
    std::vector<NodeId> nodes = m_groups[group].nodes;
    for (const int inner : m_groups[group].groups)
        nodes.append_range(nodesIn(inner));
    return nodes;
}

} // namespace netwright

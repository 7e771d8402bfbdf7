#include "core/analysis/groups.h"

#include "core/graph/dialect.h"

#include <ranges>
#include <utility>

namespace netwright {
namespace {

constexpr std::size_t deepestScope = 32;

struct Scope {
    std::string name;
    int parent = -1;
    std::map<std::string, int> children;
    std::int64_t size = 0;
};

} // namespace

Groups::Groups(const Model& model, GraphId graph) {
    const std::vector<NodeId>& nodes = model.graph(graph).nodes;
    std::vector<Scope> scopes(1);
    std::vector<int> scopeOfNode;
    for (const NodeId id : nodes) {
        const Node& node = model.node(id);
        int at = 0;
        for (const std::string& name : model.dialect->scopeOf(node) | std::views::take(deepestScope)) {
            const auto [child, isNew] = scopes[at].children.try_emplace(name, static_cast<int>(scopes.size()));
            const int parent = std::exchange(at, child->second);
            if (isNew)
                scopes.push_back({name, parent});
        }
        scopeOfNode.push_back(at);
        scopes[at].size += model.dialect->isConstant(node) ? 0 : 1;
    }
    for (Scope& scope : scopes | std::views::drop(1) | std::views::reverse)
        scopes[scope.parent].size += scope.size;

    // A scope of one node, or of all that its parent has, says nothing.
    m_groups.push_back({.size = scopes[0].size});
    std::vector<int> groupOfScope(scopes.size());
    std::vector<std::string> paths(scopes.size());
    for (std::size_t at = 1; at < scopes.size(); ++at) {
        const Scope& scope = scopes[at];
        const int parent = groupOfScope[at] = groupOfScope[scope.parent];
        paths[at] = paths[scope.parent] + "/" + scope.name;
        if (scope.size < 2 || scope.size == m_groups[parent].size)
            continue;
        groupOfScope[at] = static_cast<int>(m_groups.size());
        m_groups[parent].groups.push_back(groupOfScope[at]);
        m_groups.push_back({.name = scope.name, .path = paths[at], .parent = parent, .size = scope.size});
    }
    for (const auto& [node, scope] : std::views::zip(nodes, scopeOfNode)) {
        m_groups[groupOfScope[scope]].nodes.push_back(node);
        m_groupOfNode.emplace(node, groupOfScope[scope]);
    }
}

std::vector<NodeId> Groups::nodesIn(int group) const {
    std::vector<NodeId> nodes = m_groups[group].nodes;
    for (const int inner : m_groups[group].groups)
        nodes.append_range(nodesIn(inner));
    return nodes;
}

} // namespace netwright

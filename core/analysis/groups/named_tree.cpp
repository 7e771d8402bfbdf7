#include "core/analysis/groups/named_tree.h"

#include "core/analysis/groups/group_memory.h"
#include "core/base/text.h"

#include <ranges>

namespace netwright {

class NamedTree::BlockAdder {
public:
    BlockAdder(const Version& version, const Overview& overview, NamedTree& tree)
        : m_version(version), m_overview(overview), m_tree(tree) {}

    void addAll(const Blocks& blocks, int parent) {
        for (const Block& block : blocks)
            add(block, parent, "");
    }

private:
    void add(const Block& block, int parent, const std::string& ordinal) {
        if (block.size() == 1 && m_overview.flow()[block.begin].nodes == 1)
            return m_tree.m_branches[parent].nodes.append_range(m_overview.nodesOf(block));
        const int branch = m_tree.add(parent, m_overview.captionOf(m_version, block).title + ordinal);
        if (block.isRun()) {
            for (std::size_t member = 0; member < block.repeats.size(); ++member)
                add(block.member(member), branch, text(", {} of {}", member + 1, block.repeats.size()));
        } else if (const Blocks parts = m_overview.partsOf(block); !parts.empty()) {
            addAll(parts, branch);
        } else {
            m_tree.m_branches[branch].nodes.append_range(m_overview.nodesOf(block));
        }
    }

    const Version& m_version;
    const Overview& m_overview;
    NamedTree& m_tree;
};

NamedTree::NamedTree(const Version& version, GraphId graph) {
    const std::shared_ptr<const Groups> groups = groupsOf(version, graph);
    if (std::ranges::all_of(groups->all().subspan(1), &Groups::Group::isMadeUp))
        if (const std::shared_ptr<const Overview> overview = overviewOf(version, graph); !overview->top().empty()) {
            BlockAdder(version, *overview, *this).addAll(overview->top(), 0);
            return;
        }
    std::vector<int> branchOfGroup;
    for (const Groups::Group& group : groups->all()) {
        const int outer = group.parent < 0 ? 0 : branchOfGroup[group.parent];
        branchOfGroup.push_back(group.parent < 0 || group.isMadeUp ? outer : add(outer, group.name));
        m_branches[branchOfGroup.back()].nodes.append_range(group.nodes);
    }
}

int NamedTree::add(int parent, std::string name) {
    m_branches[parent].branches.push_back(size());
    m_branches.push_back({std::move(name), parent});
    return size() - 1;
}

std::vector<NodeId> NamedTree::operatorsIn(const Model& model, int branch) const {
    std::vector<NodeId> nodes = m_branches[branch].nodes;
    std::erase_if(nodes, [&](NodeId node) { return model.dialect->isConstant(model.node(node)); });
    for (const int inner : m_branches[branch].branches)
        nodes.append_range(operatorsIn(model, inner));
    return nodes;
}

} // namespace netwright

#pragma once

#include "core/analysis/overview/overview.h"
#include "core/layout/scene.h"
#include "core/layout/view_options.h"

namespace netwright {

/// Which nodes of one graph lie in which groups, open or closed: the overview's blocks, the user's own groups and
/// fused steps.
class Folding {
public:
    Folding(const Version& version, GraphId graph, const ViewOptions& options, Room room);

    /// Each comes after the one around it, which its `frame` counts in this list.
    std::vector<Box> groups;
    /// Null for a flat drawing.
    std::shared_ptr<const Overview> overview;

    /// The graph's or, if just one block is drawn, that block's.
    std::span<const NodeId> nodes() const { return m_nodes; }
    /// The innermost, or -1.
    int groupOf(NodeId node) const { return node.index < m_groupOfNode.size() ? m_groupOfNode[node.index] : -1; }
    /// Whether a node lies in a closed group with all that it reads, as most nodes of a large model do.
    bool isBuried(NodeId node) const;

private:
    bool isOpen(const std::string& key, bool byDefault) const;
    bool isClosed(int group) const { return group >= 0 && groups[group].kind == Box::Kind::Group; }
    int add(Box box);
    void put(std::span<const NodeId> nodes, int group);
    int commonGroup(int a, int b) const;

    Box boxFor(const Block& block, std::string key, int frame) const;
    void addOverview();
    void addBlocks(const Blocks& blocks, const std::string& path, int frame);
    void addInside(const Block& block, const std::string& path, int frame);
    void addClosedRun(const Block& run, Box::Run part, const std::string& key, int frame);
    void addOpenRun(const Block& run, const std::string& key, int frame);
    void addOwnGroups();
    void addFused();
    void listMembers();

    const Version& m_version;
    GraphId m_graph;
    const ViewOptions& m_options;
    Room m_room;
    std::span<const NodeId> m_nodes;
    /// By node id.
    std::vector<int> m_groupOfNode;
    std::vector<int> m_placeInRun;
};

/// Opens a closed box. Of a run, it shows the member that holds `wanted`, or else the nearest to the one shown before.
void openBox(const Box& box, NodeId wanted, ViewOptions& options);

} // namespace netwright

#pragma once

#include "core/analysis/overview/block.h"
#include "core/analysis/overview/dataflow.h"

namespace netwright {

/// How one version of a graph was divided. Other versions follow it, so that blocks stay put under an edit, and so
/// that two compared models look alike.
class Precedent {
public:
    /// No blocks stand for a graph that is drawn node by node.
    Precedent(const Dataflow& flow, Blocks blocks);

    /// For another model, given the node there that stands for each of these, if any does.
    Precedent translated(const std::function<NodeId(NodeId)>& partnerOf) const;

    /// Whether a version still has most of the nodes, and few others.
    bool suits(const Dataflow& flow) const;
    bool isFlat() const { return m_blocks.empty(); }
    /// Sorts the steps into the remembered blocks. A new step joins the block around it, or else gets its own.
    Blocks apply(Dataflow& flow) const;

private:
    /// The place of each step in `m_starts`, twice over: odd numbers are for new steps between two blocks.
    std::vector<int> placesOf(const Dataflow& flow) const;
    int placeOf(NodeId node) const { return node.index < m_placeOfNode.size() ? m_placeOfNode[node.index] : -1; }

    Blocks m_blocks;
    /// Where each innermost block, or member of a run, began.
    std::vector<int> m_starts;
    std::vector<Section> m_sections;
    std::vector<int> m_placeOfNode;
    int m_steps = 0;
};

} // namespace netwright

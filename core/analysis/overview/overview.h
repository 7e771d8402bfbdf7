#pragma once

#include "core/analysis/overview/caption.h"
#include "core/analysis/overview/precedent.h"

namespace netwright {

/// A graph as its paper would draw it: a few named blocks, each of which has parts, down to the nodes.
///
/// Only the top is worked out at once. The rest follows on demand, from the steps of a block alone. Each call takes
/// the version that the overview was made from.
class Overview {
public:
    /// It follows the precedent, if there is one that suits it.
    Overview(const Version& version, GraphId graph, const GroupingIndex& traits, Room room,
             std::shared_ptr<const Precedent> precedent);

    /// Empty if the graph fits the room node by node.
    const Blocks& top() const { return m_top; }
    /// Empty if a block is best shown as its nodes. Not for a run, which is shown one member at a time.
    Blocks partsOf(const Block& block) const;
    Caption captionOf(const Version& version, const Block& block) const;
    std::span<const NodeId> nodesOf(const Block& block) const { return m_flow.nodesOf(block.begin, block.end); }
    /// Whether a block is one node that says as much by itself.
    bool isBestAsNode(const Block& block) const;
    /// Whether a block is drawn open unless the user closes it.
    bool opensAtFirst(const Block& block) const;
    /// The node whose subgraphs or function hold so much of the model that they are drawn in place, if there is one.
    NodeId mainHolder() const { return m_mainHolder; }

    const Dataflow& flow() const { return m_flow; }
    const std::shared_ptr<const Precedent>& precedent() const { return m_precedent; }

private:
    Dataflow m_flow;
    Room m_room;
    Blocks m_top;
    std::shared_ptr<const Precedent> m_precedent;
    NodeId m_mainHolder;
    bool m_isCausal = false;
};

} // namespace netwright

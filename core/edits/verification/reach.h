#pragma once

#include "core/analysis/version.h"

#include <set>

namespace netwright {

/// What an edit can have changed in what a model computes. Names, metadata and order are no part of that.
class EditReach {
public:
    EditReach(const Model& source, const Model& result);

    /// Nodes of the result, at any depth, that are new or have other attributes, inputs or weights.
    const std::set<NodeId>& changedNodes() const { return m_nodes; }
    /// The subgraphs and functions that hold such a node, or have other inputs or outputs.
    const std::set<GraphId>& changedGraphs() const { return m_graphs; }
    /// Whether a node is changed, or holds or calls a graph that is, at any depth.
    bool holdsChange(NodeId node) const { return m_holders.contains(node); }
    /// Whether a value of the main graph may hold something else than in the source.
    bool affects(ValueId value) const { return m_affected[value.index]; }

    /// The result may not load where the source does, though no node is to blame: it has other opsets, inputs or
    /// declared types. So all of it has to run.
    bool touchesWhole() const { return m_touchesWhole; }
    bool isEmpty() const { return m_nodes.empty() && m_graphs.empty() && !m_touchesWhole && !m_hasNewOutput; }

private:
    bool isChanged(NodeId id) const;
    bool hasOtherData(ValueId id) const;
    bool hasOtherPorts(GraphId id) const;
    void markHolders();

    const Model& m_source;
    const Model& m_result;
    std::set<NodeId> m_nodes;
    std::set<GraphId> m_graphs;
    std::set<NodeId> m_holders;
    std::vector<bool> m_affected;
    bool m_touchesWhole = false;
    bool m_hasNewOutput = false;
};

/// The nodes that run each subgraph and function.
std::map<GraphId, std::vector<NodeId>> callersByGraph(const Model& model);

/// By value id: these values of the main graph, and all that is computed from them.
std::vector<bool> markDownstream(const Model& model, std::vector<ValueId> starts);

} // namespace netwright

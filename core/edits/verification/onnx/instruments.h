#pragma once

#include "core/edits/verification/reach.h"

/// Changes to the copies of an ONNX model that verification runs.
namespace netwright {

/// Gives every random operator that has no seed one that its counterpart in `other` gets too. Returns whether the model
/// has any.
bool seedRandomOperators(Model& model, const Model& other);

/// Whether the model has an operator whose result is a list of what it has found in the data, such as boxes.
bool listsFindings(const Model& model);

/// Tells which of the subgraphs and functions that an edit has changed did run, and steers runs into the others.
class Coverage {
public:
    Coverage(const Model& source, const Model& result, const EditReach& reach);

    /// Adds a node to each subgraph in question, which runs if that does. Returns them.
    std::set<NodeId> addWitnesses(Model& result);
    void noteRan(const std::set<NodeId>& witnesses);

    /// A changed graph that has not run so far, if there is one.
    GraphId missed() const;
    /// Fixes the conditions of the Ifs on the way to as many such graphs as one run can reach, in copies of both
    /// models. Returns false if there is none left that this has not been tried for.
    bool steer(Model& source, Model& result);

private:
    bool hasRun(GraphId graph, int depth = 0) const;
    /// The Ifs to fix for a graph to run, each with its branch. Nothing if the source lacks one.
    std::optional<std::map<NodeId, bool>> wayTo(GraphId graph) const;

    const Model& m_source;
    const Model& m_result;
    const EditReach& m_reach;
    std::map<GraphId, std::vector<NodeId>> m_callers;
    std::map<NodeId, GraphId> m_witnessed;
    std::set<GraphId> m_ran;
    std::set<GraphId> m_steeredTo;
};

} // namespace netwright

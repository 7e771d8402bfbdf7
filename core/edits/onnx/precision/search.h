#pragma once

#include "core/edits/edit.h"

/// Choosing the nodes that stay in higher precision.
namespace netwright {

using NodeSet = std::set<NodeId>;

/// Of the outputs in dB, with these nodes kept and on at most so many samples.
using Quality = std::function<double(const NodeSet& kept, std::int64_t mostSamples)>;

/// One node or, in a large model, a run of them.
struct LayerError {
    std::vector<NodeId> nodes;
    std::int64_t weights = 0;
    /// Of the outputs, when these nodes alone lose precision.
    double sqnr = 0;
};

/// In the order of the candidates.
std::vector<LayerError> measureOwnErrors(const Model& model, std::span<const NodeId> candidates, const Quality& quality,
                                         const std::function<void(double)>& progress);

/// As few weights as it can find. It keeps all if nothing less reaches the goal.
NodeSet fewestToKeep(const Model& model, std::span<const NodeId> candidates, double goal, const Quality& quality,
                     const std::function<void(double)>& progress);

/// The nodes that `keep` and `keep_ops` name, with all that lies inside them.
NodeSet nodesToKeep(const Model& model, Arguments& arguments);
/// The parameters `samples`, `min_sqnr`, `keep` and `keep_ops`, with what the first is for.
std::vector<Parameter> accuracyParameters(const std::string& useOfSamples);
/// The same step without its samples and its goal, and with what the search has chosen added to `keep`.
Step withoutSamples(Step step, const Model& model, const NodeSet& chosen);
/// "Keeps 'conv1' (Conv) and 2 more in float32".
std::string describeKept(const Model& model, const NodeSet& kept, std::string_view type);

} // namespace netwright

#pragma once

#include "core/graph/model.h"

#include <array>
#include <map>
#include <stop_token>
#include <unordered_map>

namespace netwright {

/// Hashes of what the parts of one model hold and compute, whatever their names and the encoding of their data.
class Fingerprints {
public:
    Fingerprints(const Model& model, std::stop_token stop);

    std::uint64_t of(const TensorPtr& tensor);
    std::uint64_t of(const Attribute& attribute);
    /// Of a body or a function.
    std::uint64_t of(GraphId id);
    /// Of the function that a node calls, or 0.
    std::uint64_t ofCallee(const Node& node);

    /// Whether an attribute says no more than leaving it out would.
    bool isDefault(const Node& node, const Attribute& attribute);

    /// How much of a node to take in. Each level includes the one before.
    enum class Depth { Operator, Attributes, Weights };
    std::uint64_t of(NodeId id, Depth depth);

private:
    const Model& m_model;
    std::stop_token m_stop;
    std::map<Operator, GraphId> m_functions;
    std::unordered_map<TensorPtr, std::uint64_t> m_tensors;
    std::unordered_map<GraphId, std::uint64_t> m_graphs;
    /// By node id and depth; 0 until it is known.
    std::vector<std::array<std::uint64_t, 3>> m_nodes;
};

} // namespace netwright

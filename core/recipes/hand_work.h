#pragma once

#include "core/graph/model.h"

namespace netwright {

/// What a user has set up by hand that is no part of the model. It may name nodes that a version does not have.
struct HandWork {
    /// A device for some nodes.
    std::map<NodeId, std::string> placement;
    /// An order of their own for some graphs.
    std::map<GraphId, std::vector<NodeId>> orders;

    bool operator==(const HandWork&) const = default;
};

/// The same by address, which outlasts the ids.
struct AddressedHandWork {
    std::map<std::string, std::string> placement;
    std::vector<std::vector<std::string>> orders;

    bool empty() const { return placement.empty() && orders.empty(); }
};

AddressedHandWork addressed(const HandWork& work, const Model& model);

struct ResolvedHandWork {
    HandWork work;
    /// The model has all the nodes that it named.
    bool isWhole = true;
};
ResolvedHandWork resolved(const AddressedHandWork& work, const Model& model);

/// Whether a graph lists these nodes in this order already, those that are gone aside.
bool isStoredOrder(const Model& model, GraphId graph, std::span<const NodeId> order);

} // namespace netwright

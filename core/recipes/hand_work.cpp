#include "core/recipes/hand_work.h"

#include "core/base/error.h"
#include "core/graph/address.h"

#include <ranges>

namespace netwright {

AddressedHandWork addressed(const HandWork& work, const Model& model) {
    Addresses addresses(model);
    AddressedHandWork result;
    for (const auto& [node, device] : work.placement)
        if (model.find(node))
            result.placement[addresses.of(node)] = device;
    for (const std::vector<NodeId>& order : work.orders | std::views::values) {
        std::vector<std::string>& listed = result.orders.emplace_back();
        for (const NodeId node : order)
            if (model.find(node))
                listed.push_back(addresses.of(node));
    }
    return result;
}

ResolvedHandWork resolved(const AddressedHandWork& work, const Model& model) {
    Addresses addresses(model);
    ResolvedHandWork result;
    const auto find = [&](const std::string& address) {
        try {
            return addresses.node(address);
        } catch (const Refusal&) {
            result.isWhole = false;
            return NodeId{};
        }
    };
    for (const auto& [address, device] : work.placement)
        if (const NodeId node = find(address))
            result.work.placement[node] = device;
    for (const std::vector<std::string>& order : work.orders)
        for (const std::string& address : order)
            if (const NodeId node = find(address))
                result.work.orders[model.node(node).graph].push_back(node);
    return result;
}

bool isStoredOrder(const Model& model, GraphId graph, std::span<const NodeId> order) {
    if (!model.find(graph))
        return true;
    const std::vector<NodeId>& stored = model.graph(graph).nodes;
    auto next = stored.begin();
    for (const NodeId node : order) {
        if (!model.find(node))
            continue;
        next = std::find(next, stored.end(), node);
        if (next == stored.end())
            return false;
    }
    return true;
}

} // namespace netwright

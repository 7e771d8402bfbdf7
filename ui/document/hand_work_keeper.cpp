#include "ui/document/hand_work_keeper.h"

#include "ui/document/document.h"

#include <ranges>

namespace netwright {

void HandWorkKeeper::restore(HandWork work) {
    m_work = std::move(work);
    Q_EMIT changed();
}

void HandWorkKeeper::setPlacement(Placement placement) {
    m_work.placement = std::move(placement);
    Q_EMIT changed();
}

void HandWorkKeeper::notePlacementInFile(Placement placement) {
    m_placementInFile = std::move(placement);
    Q_EMIT changed();
}

bool HandWorkKeeper::hasUnsavedPlacement() const {
    return placement() != m_placementInFile && std::ranges::any_of(placement() | std::views::keys, [this](NodeId node) {
               return m_document.model().find(node) != nullptr;
           });
}

std::optional<std::vector<NodeId>> HandWorkKeeper::ownOrder(GraphId graph) const {
    const Model& model = m_document.model();
    const auto found = m_work.orders.find(graph);
    if (found == m_work.orders.end() || isStoredOrder(model, graph, found->second))
        return std::nullopt;
    std::vector<NodeId> order = found->second;
    std::erase_if(order, [&](NodeId node) { return !model.find(node); });
    return order;
}

void HandWorkKeeper::setOwnOrder(GraphId graph, const std::vector<NodeId>& order) {
    if (std::exchange(m_work.orders[graph], order) != order)
        Q_EMIT changed();
}

GraphId HandWorkKeeper::graphWithOwnOrder() const {
    for (const GraphId graph : m_work.orders | std::views::keys)
        if (ownOrder(graph))
            return graph;
    return {};
}

QString HandWorkKeeper::describeUnsaved() const {
    QStringList parts;
    if (graphWithOwnOrder())
        parts.append("your own order");
    if (hasUnsavedPlacement())
        parts.append("the device placement");
    return parts.join(" and ");
}

} // namespace netwright

#pragma once

#include "core/recipes/hand_work.h"

#include <QObject>

namespace netwright {

class Document;

/// A document's device placement and the user's own orders. They last through edits, undo and other orders.
class HandWorkKeeper : public QObject {
    Q_OBJECT

public:
    using Placement = decltype(HandWork::placement);

    explicit HandWorkKeeper(const Document& document) : m_document(document) {}

    const HandWork& all() const { return m_work; }
    void restore(HandWork work);

    const Placement& placement() const { return m_work.placement; }
    void setPlacement(Placement placement);
    void notePlacementInFile(Placement placement);
    bool hasUnsavedPlacement() const;

    /// Of the nodes that the model has now. Nothing if there is none, or if it is the model's order by now.
    std::optional<std::vector<NodeId>> ownOrder(GraphId graph) const;
    void setOwnOrder(GraphId graph, const std::vector<NodeId>& order);
    /// A graph that has an order of the user's own, if any does.
    GraphId graphWithOwnOrder() const;

    /// What closing the document would lose, such as "your own order", or nothing.
    QString describeUnsaved() const;

Q_SIGNALS:
    void changed();

private:
    const Document& m_document;
    HandWork m_work;
    Placement m_placementInFile;
};

} // namespace netwright

#pragma once

#include "core/analysis/query/rewiring.h"
#include "ui/canvas/graph_view.h"

#include <QTimer>

namespace netwright {

/// Rewires by dragging from the dot at an output to an input. The nodes that cannot take the value are dimmed.
class WireTool : public QObject {
    Q_OBJECT

public:
    WireTool(GraphView& view, Document& document);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Outlet {
        ValueId value;
        Point place;
    };

    std::vector<Outlet> outletsNear(QPointF position) const;
    std::optional<Outlet> outletAt(QPointF position) const;
    void move(QPointF position);
    void begin();
    void end();
    void drop(const Rewiring& rewiring);
    /// The input that the pointer is on, if it is on one in particular.
    std::optional<Use> inletAt(QPointF position) const;
    void offer(NodeId node, ValueId value, const std::vector<Rewiring::Socket>& sockets);
    void plug(NodeId node, int slot, ValueId value);
    void paint(QPainter& painter) const;

    GraphView& m_view;
    Document& m_document;
    std::vector<Outlet> m_shown;
    std::optional<Outlet> m_grabbed;
    /// Set once the pointer has left the outlet.
    std::shared_ptr<const Rewiring> m_rewiring;
    QPointF m_pointer;
    /// Pans while the pointer is at the edge.
    QTimer m_glide;
};

} // namespace netwright

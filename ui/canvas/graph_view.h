#pragma once

#include "core/layout/layouter.h"
#include "core/layout/navigation.h"
#include "ui/canvas/canvas.h"
#include "ui/document/document.h"

namespace netwright {

/// A canvas that follows a document: it has the current graph drawn, marks it, and turns clicks into selections.
class GraphView : public Canvas {
    Q_OBJECT

public:
    GraphView(Document& document, QWidget* parent = nullptr);

    Job& drawJob() { return m_drawJob; }
    /// Whether the scene is that of the document's version and graph.
    bool isCurrent() const { return m_drawn == m_document.version() && m_drawnGraph == m_document.graph(); }
    void redraw();

    /// Where the selection is drawn, if it is.
    std::optional<Rect> selectionBounds() const;

Q_SIGNALS:
    void contextMenuWanted(QPoint globalPosition);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void show(std::shared_ptr<const Scene> scene);
    void refreshOverlay();
    void revealSelection();
    void click(const Hit& hit, Qt::KeyboardModifiers modifiers);
    void open(const Hit& hit);
    void walk(Direction direction, bool extend);
    Selection selectionOf(const Box& box) const;
    QString toolTipFor(const Hit& hit) const;

    Document& m_document;
    std::shared_ptr<Layouter> m_layouter;
    Job m_drawJob;
    VersionPtr m_drawn;
    GraphId m_drawnGraph;
    bool m_revealPending = false;
    /// Where each graph was last looked at.
    std::map<GraphId, Viewport> m_viewports;
    std::vector<NodeId> m_selectedBeforeBand;
    /// The box that the arrow keys go on from.
    Box m_cursor;
};

} // namespace netwright

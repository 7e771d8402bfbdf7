#pragma once

#include "core/layout/layouter.h"
#include "core/layout/navigation.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/viewpoints.h"
#include "ui/document/document.h"

namespace netwright {

/// A canvas that follows a document: it has the current graph drawn, marks it, and turns clicks into selections.
class GraphView : public Canvas {
    Q_OBJECT

public:
    GraphView(Document& document, QWidget* parent = nullptr);

    Job& drawJob() { return m_drawJob; }
    /// Whether the scene is that of the document's version, graph and view options.
    bool isCurrent() const { return m_drawn == m_document.version() && hasCurrentView(); }
    void redraw();

    /// Where the selection is drawn, if it is.
    std::optional<Rect> selectionBounds() const;

    /// The closed group that is selected as a whole, or the one selected node that has bodies; else null.
    const Box* openable() const;
    /// The innermost open group or node around the selection, or null.
    const Box* closable() const;
    /// The frame around the selection or, with none, the one that was opened last.
    const Box* innermostFrame() const;
    void toggle(const Box& box);
    /// The open run around the selection or, with nothing selected, the first in the drawing; else null.
    const Box* steppable() const;
    /// Shows the member before with -1, and the one after with 1.
    void stepThrough(const Box& run, int direction);
    /// Draws only these nodes or, with none, all again.
    void focusOn(std::vector<NodeId> nodes);

    /// Adds marks of its own to those of the document.
    std::function<void(Overlay&)> annotate;
    void refreshOverlay();

    Viewpoints& viewpoints() { return m_viewpoints; }
    /// Back with -1, forward with 1.
    void travel(int direction);

Q_SIGNALS:
    void contextMenuWanted(QPoint globalPosition);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    bool hasCurrentView() const {
        return m_drawnGraph == m_document.viewState().graph() &&
               m_drawnOptions == m_document.viewState().viewOptions() && m_drawnMarks == m_document.marks().all();
    }
    void show(std::shared_ptr<const Scene> scene);
    void countShares();
    void followMoment();
    NodeId nodeInView() const;
    void revealSelection();
    std::vector<int> selectedBoxes() const;
    Viewpoint here() const;
    void click(const Hit& hit, Qt::KeyboardModifiers modifiers);
    void open(const Hit& hit);
    void walk(Direction direction, bool extend);
    Selection selectionOf(const Box& box) const;

    Document& m_document;
    std::shared_ptr<Layouter> m_layouter;
    Job m_drawJob{Job::Urgency::Drawing};
    VersionPtr m_drawn;
    GraphId m_drawnGraph;
    ViewOptions m_drawnOptions;
    std::shared_ptr<const UserMarks> m_drawnMarks;
    /// They stay until those of a new drawing are counted, so that an edit does not make them blink.
    std::shared_ptr<const Shares> m_shares;
    std::shared_ptr<const Costs> m_costs;
    SizeValues m_costsSizes;
    Job m_sharesJob{Job::Urgency::Spare};
    bool m_followsMoment = false;
    /// What to do with the viewport once the next scene is there.
    bool m_revealPending = false;
    std::optional<Box> m_toggled;
    std::string m_lastOpened;
    std::optional<Viewport> m_returningTo;
    Viewpoints m_viewpoints;
    /// Where each graph was last looked at.
    std::map<GraphId, Viewport> m_viewports;
    std::vector<NodeId> m_selectedBeforeBand;
    /// The box that the arrow keys go on from.
    Box m_cursor;
};

} // namespace netwright

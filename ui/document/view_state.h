#pragma once

#include "core/analysis/diff/changes.h"
#include "core/analysis/query/selection.h"
#include "core/layout/view_options.h"
#include "core/recipes/user_marks.h"

#include <QObject>

namespace netwright {

class Document;

/// What the colours on the canvas stand for.
enum class Colouring {
    Kind,
    Role,
    MultiplyAccumulates,
    Parameters,
    ActivationBytes,
    Time,
    Magnitude,
    Zeros,
    NonFinite,
    Table,
    /// From the values of another runtime.
    Divergence
};

/// Which part of a document is being looked at, how it is drawn, and what is selected and marked there.
class ViewState : public QObject {
    Q_OBJECT

public:
    explicit ViewState(Document& document);

    /// The graph on the canvas, and the way that led to it from the main graph.
    GraphId graph() const { return m_trail.back(); }
    std::span<const GraphId> trail() const { return m_trail; }
    void enter(GraphId graph);
    const ViewOptions& viewOptions() const { return m_viewOptions; }
    void changeView(const std::function<void(ViewOptions&)>& change);

    /// The graph that the selection lies in: the one on the canvas, or a body that is open in place there.
    GraphId scope() const;
    /// Of scope().
    const Topology& topology();

    const Selection& selection() const { return m_selection; }
    void select(Selection selection);
    /// Selects in any graph, and brings it into view.
    void reveal(GraphId graph, Selection selection);

    /// Draws only these nodes of one graph, and keeps the selection.
    void focusOn(const std::vector<NodeId>& nodes);

    /// What the edit being set up would do.
    const Changes& preview() const { return m_preview; }
    void setPreview(Changes preview);

    /// Colours that a dialog puts in place of the chosen ones while it is open.
    struct PreviewColours {
        /// In dB, by node id, with NaN for a node that has none.
        std::vector<double> sqnrs;
        std::shared_ptr<const UserMarks> marks;
    };
    const PreviewColours& previewColours() const { return m_previewColours; }
    void setPreviewColours(PreviewColours colours) {
        m_previewColours = std::move(colours);
        Q_EMIT marksChanged();
    }

    /// The nodes that the search has found.
    std::span<const NodeId> found() const { return m_found; }
    void setFound(std::vector<NodeId> found);

    Colouring colouring() const { return m_colouring; }
    /// Runs the model if the colours need that.
    void colourBy(Colouring colouring);
    /// Colours by the user's own numbers, which are by node id.
    void colourBy(std::vector<double> amounts);
    const std::vector<double>& tableAmounts() const { return m_tableAmounts; }
    /// For when the figures behind the colours have changed.
    void refreshMarks() { Q_EMIT marksChanged(); }

    /// For the document, once it is at another version: first this, and refresh() when all its parts have followed.
    void dropWhatIsGone();
    void refresh();

Q_SIGNALS:
    /// The version or the graph being looked at is another. These two come before viewChanged().
    void graphChanged();
    void sizesChanged();
    /// The same, or the way to draw it is another.
    void viewChanged();
    void selectionChanged();
    /// Sent before and after the selection changes by reveal().
    void aboutToReveal();
    void revealRequested();
    void marksChanged();

private:
    const Model& model() const;

    Document& m_document;
    std::vector<GraphId> m_trail;
    std::optional<Topology> m_topology;
    ViewOptions m_viewOptions;
    Selection m_selection;
    Changes m_preview;
    PreviewColours m_previewColours;
    std::vector<NodeId> m_found;
    Colouring m_colouring = Colouring::Kind;
    std::vector<double> m_tableAmounts;
};

} // namespace netwright

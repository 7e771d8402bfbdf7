#pragma once

#include "core/analysis/query/selection.h"
#include "core/layout/scene.h"
#include "ui/canvas/frame_cache.h"
#include "ui/canvas/overlay.h"
#include "ui/canvas/viewport.h"

#include <QTimer>
#include <QWidget>

namespace netwright {

/// Shows a scene, pans and zooms it, and reports what the user points at. It knows nothing of documents.
class Canvas : public QWidget {
    Q_OBJECT

public:
    /// What lies under a point: a row of a box, a box, a wire or nothing.
    struct Hit {
        const Box* box = nullptr;
        const Row* row = nullptr;
        const Wire* wire = nullptr;
        /// On the arrow that opens or closes the box.
        bool toggle = false;

        /// On a button that steps through a run.
        bool steps() const { return row && (row->kind == Row::Kind::Previous || row->kind == Row::Kind::Next); }
        ValueId value() const { return row ? row->value : box ? box->value : wire ? wire->value : ValueId{}; }
    };

    explicit Canvas(QWidget* parent = nullptr);

    const Scene& scene() const { return *m_scene; }
    const std::shared_ptr<const Scene>& sharedScene() const { return m_scene; }
    /// Keeps what is in view where it is on the screen, as far as the new scene still has it.
    /// If `anchor` is a box of the old scene, it is that which stays.
    void setScene(std::shared_ptr<const Scene> scene, const Box* anchor = nullptr);

    const Overlay& overlay() const { return m_overlay; }
    void setOverlay(Overlay overlay);
    /// Changes only that, which is cheap enough for every frame of playback.
    void setMoment(Moment moment);

    const Viewport& viewport() const { return m_viewport; }
    void setViewport(Viewport viewport);
    Rect visibleArea() const { return m_viewport.area(size()); }
    void zoomBy(double factor);
    void fit(const Rect& area);
    /// For a class: the whole scene is fitted again whenever it, or the room for it, changes.
    void setKeepsFit(bool keeps);
    bool keepsFit() const { return m_keepsFit; }
    /// It keeps its fit, and the scene is small enough to be read so.
    bool staysWhole() const;
    /// The whole scene if that is readable, else its top.
    void showStart();
    /// Moves and zooms out as little as it takes to show the title of a frame, and as much of the rest as is readable.
    void showFrame(const Rect& frame);
    /// Moves and zooms no more than it takes to make an area visible and readable.
    void bringIntoView(const Rect& area);

    Hit hitAt(QPointF position) const;

    /// The text of the tooltip for a hit.
    std::function<QString(const Hit&)> describe;
    /// Paints over the scene, in the coordinates of the widget.
    std::function<void(QPainter&)> decorate;

Q_SIGNALS:
    void clicked(const netwright::Canvas::Hit& hit, Qt::KeyboardModifiers modifiers);
    void doubleClicked(const netwright::Canvas::Hit& hit);
    void menuRequested(const netwright::Canvas::Hit& hit, QPoint globalPosition);
    /// Sent while the rubber band is dragged, so that the perimeter follows it.
    void bandStarted(Qt::KeyboardModifiers modifiers);
    void bandMoved(const std::vector<int>& boxes);
    void viewportChanged();
    /// The scene or its marks are new.
    void contentChanged();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    enum class Drag { None, Undecided, Pan, Band };

    void zoomAt(QPointF position, double factor);
    void hover(const Hit& hit);
    void repaintScene();

    std::shared_ptr<const Scene> m_scene = std::make_shared<Scene>();
    Overlay m_overlay;
    Viewport m_viewport;
    FrameCache m_frames;
    bool m_framesAreDark = false;
    bool m_keepsFit = false;
    /// Paints a patched frame afresh once the view rests.
    QTimer m_rest;
    Drag m_drag = Drag::None;
    /// Where the drag began, on the screen and in the scene, and where the band ends now.
    QPointF m_pressedAt;
    QPointF m_grabbed;
    QPointF m_bandEnd;
};

} // namespace netwright

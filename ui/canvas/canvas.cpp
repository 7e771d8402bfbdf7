#include "ui/canvas/canvas.h"

#include "ui/canvas/scene_painter.h"
#include "ui/text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include <cmath>

namespace netwright {
namespace {

constexpr double readableZoom = 0.6;

QPointF centreOf(QSizeF size) {
    return {size.width() / 2, size.height() / 2};
}

} // namespace

Canvas::Canvas(QWidget* parent) : QWidget(parent) {
    setAccessibleName("Graph");
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(200, 160);
}

void Canvas::setScene(std::shared_ptr<const Scene> scene) {
    // The anchor is a selected box if one is in view, else the nearest to the middle that both scenes have.
    std::vector<int> anchors = m_scene->boxesIn(visibleArea());
    const Point middle = visibleArea().centre();
    std::ranges::sort(anchors, {}, [&](int index) {
        const Box& box = m_scene->boxes()[index];
        return std::pair(!m_overlay.selected.contains(box.node),
                         std::hypot(box.rect.centre().x - middle.x, box.rect.y - middle.y));
    });
    const std::shared_ptr<const Scene> old = std::exchange(m_scene, std::move(scene));
    m_overlay.hoveredValue = {};
    for (const int index : anchors) {
        const Box& was = old->boxes()[index];
        if (const int now = m_scene->counterpartOf(was); now >= 0) {
            const Rect& rect = m_scene->boxes()[now].rect;
            return setViewport({m_viewport.origin + QPointF(rect.centre().x - was.rect.centre().x, rect.y - was.rect.y),
                                m_viewport.zoom});
        }
    }
    m_scene->boxesIn(visibleArea()).empty() ? showStart() : update();
}

void Canvas::setOverlay(Overlay overlay) {
    overlay.hoveredValue = m_overlay.hoveredValue;
    m_overlay = std::move(overlay);
    update();
}

void Canvas::setViewport(Viewport viewport) {
    // Some of the drawing's bounds always stays in view, so that it cannot be lost.
    const Rect& bounds = m_scene->bounds();
    const QSizeF seen = QSizeF(size()) / viewport.zoom;
    viewport.origin = {
        std::clamp(viewport.origin.x(), bounds.x - seen.width() * 0.9, bounds.right() - seen.width() * 0.1),
        std::clamp(viewport.origin.y(), bounds.y - seen.height() * 0.9, bounds.bottom() - seen.height() * 0.1)};
    m_viewport = viewport;
    update();
    Q_EMIT viewportChanged();
}

void Canvas::zoomAt(QPointF position, double factor) {
    const double farthest = std::min({0.25, m_viewport.zoom, Viewport::zoomToFit(m_scene->bounds(), size()) * 0.8});
    Viewport zoomed{.zoom = std::clamp(m_viewport.zoom * factor, farthest, Viewport::closest)};
    zoomed.pin(m_viewport.toScene(position), position);
    setViewport(zoomed);
}

void Canvas::zoomBy(double factor) {
    zoomAt(centreOf(size()), factor);
}

void Canvas::fit(const Rect& area) {
    Viewport fitted{.zoom = std::min(1.25, Viewport::zoomToFit(area, size()))};
    fitted.pin(toQt(area.centre()), centreOf(size()));
    setViewport(fitted);
}

void Canvas::showStart() {
    const Rect& bounds = m_scene->bounds();
    if (Viewport::zoomToFit(bounds, size()) >= readableZoom)
        return fit(bounds);
    Rect top = m_scene->boundsOf(m_scene->boxesIn({bounds.x, bounds.y, bounds.width, height() / readableZoom}));
    Viewport start{.zoom = std::clamp(Viewport::zoomToFit({0, 0, top.width, 1}, size()), readableZoom, 1.0)};
    start.pin({top.centre().x, bounds.y}, {width() / 2.0, 28});
    setViewport(start);
}

void Canvas::bringIntoView(const Rect& area) {
    const Rect seen = visibleArea();
    const double fitting = Viewport::zoomToFit(area, size());
    const bool readable = m_viewport.zoom >= std::min(readableZoom, fitting) * 0.7;
    if (readable && toQt(seen).contains(toQt(area.grown(8))))
        return;
    Viewport moved{.zoom = std::min(fitting, readable ? m_viewport.zoom : 1.0)};
    moved.pin(toQt(area.centre()), centreOf(size()));
    setViewport(moved);
}

Canvas::Hit Canvas::hitAt(QPointF position) const {
    const Point point = toPoint(m_viewport.toScene(position));
    const double pixel = 1 / m_viewport.zoom;
    if (const std::vector<int> boxes = m_scene->boxesIn(Rect::around(point, pixel)); !boxes.empty()) {
        const Box& box = m_scene->boxes()[boxes.back()];
        for (std::size_t row = 0; row < box.rows.size() && m_viewport.zoom >= readableZoom; ++row)
            if (box.rowRect(row).touches(Rect::around(point)) && box.rows[row].kind != Row::Kind::Note)
                return {&box, &box.rows[row]};
        return {&box};
    }
    const int wire = m_viewport.zoom < 0.15 ? -1 : m_scene->wireNear(point, 5 * pixel);
    return {.wire = wire < 0 ? nullptr : &m_scene->wires()[wire]};
}

bool Canvas::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip && describe) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), toToolTip(describe(hitAt(help->pos()))), this);
        return true;
    }
    if (event->type() == QEvent::NativeGesture)
        if (const auto* gesture = static_cast<QNativeGestureEvent*>(event);
            gesture->gestureType() == Qt::ZoomNativeGesture) {
            zoomAt(gesture->position(), 1 + gesture->value());
            return true;
        }
    return QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(rect(), theme.canvas);
    painter.setTransform(m_viewport.transform());
    paintScene({painter, *m_scene, m_overlay, theme, visibleArea(), m_viewport.zoom});
    if (m_drag == Drag::Band) {
        painter.resetTransform();
        painter.setPen(QPen(theme.accent, 1, Qt::DashLine));
        painter.setBrush(withAlpha(theme.accent, 28));
        painter.drawRect(QRectF(m_viewport.toScreen(m_grabbed), m_bandEnd).normalized());
    }
}

void Canvas::resizeEvent(QResizeEvent* event) {
    if (event->oldSize().isValid())
        m_viewport.origin.rx() -= (event->size().width() - event->oldSize().width()) / (2 * m_viewport.zoom);
    Q_EMIT viewportChanged();
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton)
        return event->ignore();
    m_drag = event->button() == Qt::LeftButton ? Drag::Undecided : Drag::Pan;
    m_pressedAt = event->position();
    m_grabbed = m_viewport.toScene(m_pressedAt);
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (m_drag == Drag::None)
        return hover(hitAt(event->position()));
    if (m_drag == Drag::Undecided &&
        (event->position() - m_pressedAt).manhattanLength() >= QApplication::startDragDistance() / 2.0) {
        m_drag = event->modifiers().testFlag(Qt::ShiftModifier) ? Drag::Band : Drag::Pan;
        setCursor(m_drag == Drag::Band ? Qt::CrossCursor : Qt::ClosedHandCursor);
        if (m_drag == Drag::Band)
            Q_EMIT bandStarted(event->modifiers());
    }
    if (m_drag == Drag::Pan) {
        Viewport dragged = m_viewport;
        dragged.pin(m_grabbed, event->position());
        setViewport(dragged);
    } else if (m_drag == Drag::Band) {
        m_bandEnd = event->position();
        Q_EMIT bandMoved(m_scene->boxesIn(toRect(QRectF(m_grabbed, m_viewport.toScene(m_bandEnd)).normalized())));
        update();
    }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    unsetCursor();
    update();
    if (std::exchange(m_drag, Drag::None) == Drag::Undecided)
        Q_EMIT clicked(hitAt(event->position()), event->modifiers());
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier)
        Q_EMIT doubleClicked(hitAt(event->position()));
    else
        mousePressEvent(event);
}

void Canvas::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier))
        return zoomAt(event->position(), std::pow(1.0018, event->angleDelta().y()));
    QPointF distance = event->pixelDelta().isNull() ? event->angleDelta() : event->pixelDelta();
    if (event->modifiers().testFlag(Qt::ShiftModifier) && distance.x() == 0 && m_drag != Drag::Band)
        distance = distance.transposed();
    setViewport({m_viewport.origin - distance / m_viewport.zoom, m_viewport.zoom});
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
    Q_EMIT menuRequested(event->reason() == QContextMenuEvent::Mouse ? hitAt(event->pos()) : Hit{}, event->globalPos());
}

void Canvas::leaveEvent(QEvent*) {
    hover({});
}

void Canvas::hover(const Hit& hit) {
    hit.row&& hit.row->kind != Row::Kind::Constant ? setCursor(Qt::PointingHandCursor) : unsetCursor();
    if (std::exchange(m_overlay.hoveredValue, hit.value()) != hit.value())
        update();
}

} // namespace netwright

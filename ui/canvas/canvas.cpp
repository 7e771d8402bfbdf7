#include "ui/canvas/canvas.h"

#include "core/layout/metrics.h"
#include "core/layout/navigation.h"
#include "ui/canvas/scene_painter.h"
#include "ui/text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include "ui/document/job.h"
#include <cmath>

namespace netwright {
namespace {

constexpr double readableZoom = 0.6;
/// Blocks have larger titles, and their point is to be seen all at once.
constexpr double readableOverview = 0.42;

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
    m_rest.setSingleShot(true);
    m_rest.setInterval(150);
    connect(&m_rest, &QTimer::timeout, this, &Canvas::repaintScene);
}

void Canvas::repaintScene() {
    m_frames.forget();
    update();
}

void Canvas::setScene(std::shared_ptr<const Scene> scene, const Box* anchor) {
    // Failing that, a selected box if one is in view, else the nearest to the middle that both scenes have.
    std::vector<const Box*> anchors;
    for (const int index : leavesIn(*m_scene, visibleArea()))
        anchors.push_back(&m_scene->boxes()[index]);
    const Point middle = visibleArea().centre();
    std::ranges::sort(anchors, {}, [&](const Box* box) {
        return std::pair(!m_overlay.selected.contains(box->node),
                         std::hypot(box->rect.centre().x - middle.x, box->rect.y - middle.y));
    });
    if (anchor)
        anchors.insert(anchors.begin(), anchor);
    const std::shared_ptr<const Scene> old = std::exchange(m_scene, std::move(scene));
    Job::releaseLater(old);
    m_overlay.hoveredValue = {};
    setOverlay(std::move(m_overlay));
    // Where wires enter a box is what the eye holds on to, also when it opens.
    // The buttons of a run stay under the pointer while they step through it.
    const int counterpart = anchor ? m_scene->counterpartOf(*anchor) : -1;
    const bool steps =
        counterpart >= 0 && anchor->kind == Box::Kind::Frame && m_scene->boxes()[counterpart].kind == Box::Kind::Frame;
    const auto inletOf = [steps](const Scene& in, const Box& box) {
        if (steps)
            return QPointF(box.rect.x, box.rect.y);
        const Rect rect = box.rect.turned(in.isLeftToRight());
        return toQt(Point{rect.centre().x, rect.y}.turned(in.isLeftToRight()));
    };
    for (const Box* was : anchors)
        if (const int now = m_scene->counterpartOf(*was); now >= 0)
            return setViewport(
                {m_viewport.origin + inletOf(*m_scene, m_scene->boxes()[now]) - inletOf(*old, *was), m_viewport.zoom});
    if (m_scene->boxesIn(visibleArea()).empty())
        showStart();
}

void Canvas::setOverlay(Overlay overlay) {
    overlay.hoveredValue = m_overlay.hoveredValue;
    m_overlay = std::move(overlay);
    m_overlay.sumUpFor(*m_scene);
    repaintScene();
    Q_EMIT contentChanged();
}

void Canvas::setMoment(Moment moment) {
    m_overlay.moment = std::move(moment);
    repaintScene();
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
    constexpr double roomForBadges = 36;
    Rect shown = area;
    shown.width += m_keepsFit ? roomForBadges : 0;
    Viewport fitted{.zoom = std::min(m_keepsFit ? 1.7 : 1.25, Viewport::zoomToFit(shown, size()))};
    fitted.pin(toQt(shown.centre()), centreOf(size()));
    setViewport(fitted);
}

void Canvas::setKeepsFit(bool keeps) {
    if (std::exchange(m_keepsFit, keeps) != keeps && keeps)
        staysWhole() ? fit(m_scene->bounds()) : showStart();
}

bool Canvas::staysWhole() const {
    constexpr double smallestLegible = 0.45;
    return m_keepsFit && Viewport::zoomToFit(m_scene->bounds(), size()) >= smallestLegible;
}

void Canvas::showStart() {
    const Rect& bounds = m_scene->bounds();
    if (Viewport::zoomToFit(bounds, size()) >= (m_scene->isGrouped() ? readableOverview : readableZoom))
        return fit(bounds);
    const bool turned = m_scene->isLeftToRight();
    const Rect all = bounds.turned(turned);
    const Rect screen = toRect(rect()).turned(turned);
    const Rect top =
        m_scene
            ->boundsOf(leavesIn(*m_scene, Rect{all.x, all.y, all.width, screen.height / readableZoom}.turned(turned)))
            .turned(turned);
    constexpr double roomForMinimap = 90;
    Viewport start{
        .zoom = std::clamp(Viewport::zoomToFit(Rect{0, 0, top.width + 2 * roomForMinimap, 1}.turned(turned), size()),
                           readableZoom + 0.1, 1.0)};
    start.pin(toQt(Point{top.centre().x, all.y}.turned(turned)),
              toQt(Point{(screen.width - roomForMinimap / 2) / 2, 28}.turned(turned)));
    setViewport(start);
}

void Canvas::showFrame(const Rect& frame) {
    constexpr double margin = 16;
    constexpr double farthest = 0.3;
    const Rect area = frame.grown(margin);
    const double across = m_scene->isLeftToRight() ? height() / area.height : width() / area.width;
    Viewport moved{.zoom = std::min(m_viewport.zoom, std::max(across, farthest))};
    const QPointF corner = (QPointF(area.x, area.y) - m_viewport.origin) * m_viewport.zoom;
    const auto within = [&](double at, int room, double length) {
        return std::max(std::min(at, room - length * moved.zoom), 0.0);
    };
    moved.pin({area.x, area.y}, {within(corner.x(), width(), area.width), within(corner.y(), height(), area.height)});
    setViewport(moved);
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
    std::vector<int> boxes = m_scene->boxesIn(Rect::around(point, pixel));
    // A frame is hit by its title only: the rest of it is canvas.
    std::erase_if(boxes, [&](int index) {
        const Box& box = m_scene->boxes()[index];
        return box.kind == Box::Kind::Frame &&
               (box.key.empty() || !box.headerRect().touches(Rect::around(point, pixel)));
    });
    if (!boxes.empty()) {
        const Box& box = m_scene->boxes()[boxes.back()];
        if (!box.key.empty() && point.x < box.rect.x + metrics::textPadding + metrics::toggleWidth &&
            point.y < box.headerRect().bottom())
            return {.box = &box, .toggle = true};
        for (std::size_t row = 0; row < box.rows.size() && (m_viewport.zoom >= readableZoom || box.run); ++row)
            if (box.rowRect(row).touches(Rect::around(point)) && box.rows[row].kind != Row::Kind::Note &&
                box.rows[row].kind != Row::Kind::Pinned)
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
    if (std::exchange(m_framesAreDark, theme.isDark) != theme.isDark)
        m_frames.forget();
    const auto paintArea = [&](QPainter& painter, const Rect& area) {
        painter.fillRect(toQt(area), theme.canvas);
        paintScene({painter, *m_scene, m_overlay, theme, area, m_viewport.zoom});
    };
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_frames.frame(m_viewport, size(), devicePixelRatio(), paintArea));
    if (m_frames.isPatched())
        m_rest.start();
    if (decorate)
        decorate(painter);
    if (m_drag == Drag::Band) {
        painter.setPen(QPen(theme.accent, 1, Qt::DashLine));
        painter.setBrush(withAlpha(theme.accent, 28));
        painter.drawRect(QRectF(m_viewport.toScreen(m_grabbed), m_bandEnd).normalized());
    }
}

void Canvas::resizeEvent(QResizeEvent* event) {
    if (staysWhole())
        fit(m_scene->bounds());
    else if (event->oldSize().isValid())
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
        Q_EMIT bandMoved(leavesIn(*m_scene, toRect(QRectF(m_grabbed, m_viewport.toScene(m_bandEnd)).normalized())));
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
    // A plain wheel moves along the flow, and with Shift across it.
    const bool across = event->modifiers().testFlag(Qt::ShiftModifier) && m_drag != Drag::Band;
    if (distance.x() == 0 && across != (m_scene->isLeftToRight() && event->pixelDelta().isNull()))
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
    hit.toggle || (hit.row && hit.row->kind != Row::Kind::Constant) ? setCursor(Qt::PointingHandCursor) : unsetCursor();
    if (std::exchange(m_overlay.hoveredValue, hit.value()) != hit.value())
        repaintScene();
}

} // namespace netwright

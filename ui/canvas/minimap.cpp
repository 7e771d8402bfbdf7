#include "ui/canvas/minimap.h"

#include "ui/canvas/scene_painter.h"

#include <QBitArray>
#include <QMouseEvent>

namespace netwright {
namespace {

constexpr double thickness = 62;
constexpr double margin = 10;
constexpr double padding = 6;

} // namespace

Minimap::Minimap(Canvas& canvas) : QWidget(&canvas), m_canvas(canvas) {
    setAccessibleName("Minimap");
    setCursor(Qt::ArrowCursor);
    hide();
    connect(&canvas, &Canvas::viewportChanged, this, &Minimap::place);
    connect(&canvas, &Canvas::contentChanged, this, [this] {
        m_picture = {};
        place();
    });
}

void Minimap::setWanted(bool wanted) {
    m_wanted = wanted;
    place();
}

void Minimap::place() {
    const Scene& scene = m_canvas.scene();
    const bool turned = scene.isLeftToRight();
    const Rect canvas = toRect(m_canvas.rect()).turned(turned);
    const Rect all = scene.bounds().turned(turned);
    const double length = std::clamp(all.height * thickness / std::max(all.width, 1.0), thickness,
                                     std::max(thickness, canvas.height - 2 * margin));
    setGeometry(toQt(Rect{canvas.width - thickness - margin, margin, thickness, length}.turned(turned)).toRect());
    setVisible(m_wanted && !scene.boxes().empty() && !toQt(m_canvas.visibleArea()).contains(toQt(scene.bounds())));
    update();
}

QTransform Minimap::squeeze() const {
    const Rect& bounds = m_canvas.scene().bounds();
    return QTransform::fromTranslate(padding, padding)
        .scale((width() - 2 * padding) / std::max(bounds.width, 1.0),
               (height() - 2 * padding) / std::max(bounds.height, 1.0))
        .translate(-bounds.x, -bounds.y);
}

void Minimap::redraw() {
    const Theme& theme = Theme::current();
    m_pictureIsDark = theme.isDark;
    m_picture = QPixmap(size() * devicePixelRatio());
    m_picture.setDevicePixelRatio(devicePixelRatio());
    m_picture.fill(Qt::transparent);
    QPainter painter(&m_picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.border);
    painter.setBrush(theme.panel);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7);
    painter.setRenderHint(QPainter::Antialiasing, false);

    const Scene& scene = m_canvas.scene();
    Overlay overlay = m_canvas.overlay();
    overlay.isDimmed = nullptr;
    const Painting painting{painter, scene, overlay, theme};
    const QTransform transform = squeeze();
    std::vector<std::pair<QRectF, QColor>> marked;
    // In a large drawing, dozens of boxes fall on each pixel.
    QBitArray isPainted(qsizetype{width()} * height());
    for (int index = 0; index < std::ssize(scene.boxes()); ++index) {
        const Box& box = scene.boxes()[index];
        if (box.kind == Box::Kind::Frame)
            continue;
        QRectF rect = transform.mapRect(toQt(box.rect));
        const qsizetype pixel = qsizetype{qRound(rect.y())} * width() + qRound(rect.x());
        const bool isFlat = rect.height() < 0.2 && pixel >= 0 && pixel < isPainted.size();
        rect.setSize(rect.size().expandedTo({1, 1}));
        if (!isFlat || !isPainted.testBit(pixel))
            painter.fillRect(rect, theme.boxBorder);
        if (isFlat)
            isPainted.setBit(pixel);
        if (const auto ring = ringOf(painting.marksOf(index), theme))
            marked.emplace_back(rect.adjusted(-1, -0.5, 1, 0.5), *ring);
    }
    for (const auto& [rect, colour] : marked)
        painter.fillRect(rect, colour);
}

void Minimap::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    if (m_picture.deviceIndependentSize().toSize() != size() || m_pictureIsDark != theme.isDark)
        redraw();
    QPainter painter(this);
    painter.drawPixmap(0, 0, m_picture);
    QRectF seen = squeeze().mapRect(toQt(m_canvas.visibleArea()));
    seen.setSize(seen.size().expandedTo({5, 5}));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.accent);
    painter.setBrush(withAlpha(theme.accent, 36));
    painter.drawRoundedRect(seen.intersected(QRectF(rect()).adjusted(1.5, 1.5, -1.5, -1.5)), 3, 3);
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (!event->buttons().testFlag(Qt::LeftButton))
        return;
    Viewport moved = m_canvas.viewport();
    moved.pin(squeeze().inverted().map(event->position()), QRectF(m_canvas.rect()).center());
    m_canvas.setViewport(moved);
}

} // namespace netwright

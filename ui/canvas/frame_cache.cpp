#include "ui/canvas/frame_cache.h"

#include <QPainter>

#include <cmath>

namespace netwright {

const QPixmap& FrameCache::frame(const Viewport& viewport, QSize size, double pixelRatio, const Paint& paint) {
    const double scale = viewport.zoom * pixelRatio;
    const QPointF offset(std::round(-viewport.origin.x() * scale), std::round(-viewport.origin.y() * scale));
    const QPointF moved = offset - std::exchange(m_offset, offset);
    if (m_pixels.size() != size * pixelRatio || m_pixels.devicePixelRatio() != pixelRatio) {
        m_pixels = QPixmap(size * pixelRatio);
        m_pixels.setDevicePixelRatio(pixelRatio);
        forget();
    }
    QRegion exposed(m_pixels.rect());
    if (std::exchange(m_zoom, viewport.zoom) != viewport.zoom || moved.manhattanLength() >= m_pixels.height()) {
        m_patched = false;
    } else if (moved.isNull()) {
        return m_pixels;
    } else {
        m_pixels.scroll(moved.toPoint().x(), moved.toPoint().y(), m_pixels.rect(), &exposed);
        m_patched = true;
    }

    constexpr double widestStroke = 4;
    const QTransform toPixels = QTransform::fromTranslate(offset.x(), offset.y()).scale(scale, scale);
    const QTransform toLogical = QTransform::fromScale(1 / pixelRatio, 1 / pixelRatio);
    QPainter painter(&m_pixels);
    for (const QRect& strip : exposed) {
        painter.setTransform(toLogical);
        painter.setClipRect(strip);
        painter.setTransform(toPixels * toLogical);
        paint(painter, toRect(QRectF((strip.topLeft() - offset) / scale, QSizeF(strip.size()) / scale))
                           .grown(widestStroke / viewport.zoom));
    }
    return m_pixels;
}

} // namespace netwright

#pragma once

#include "ui/canvas/viewport.h"

#include <QPixmap>

#include <functional>

namespace netwright {

/// The last frame of a canvas. Panning moves its pixels, and only the strips that come into view are painted.
class FrameCache {
public:
    /// Paints a part of the scene, with a painter in scene coordinates.
    using Paint = std::function<void(QPainter&, const Rect&)>;

    const QPixmap& frame(const Viewport& viewport, QSize size, double pixelRatio, const Paint& paint);
    void forget() { m_zoom = 0; }
    /// Whether the frame is made of several paintings. Dashes do not line up across their edges.
    bool isPatched() const { return m_patched; }

private:
    QPixmap m_pixels;
    double m_zoom = 0;
    /// The scene's origin in device pixels, which is always a whole number of them.
    QPointF m_offset;
    bool m_patched = false;
};

} // namespace netwright

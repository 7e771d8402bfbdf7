#pragma once

#include "ui/canvas/geometry.h"

#include <QTransform>

namespace netwright {

/// Which part of a scene a widget shows.
struct Viewport {
    static constexpr double closest = 4;

    /// The scene point at the widget's top left.
    QPointF origin;
    double zoom = 1;

    QPointF toScene(QPointF onScreen) const { return origin + onScreen / zoom; }
    QPointF toScreen(QPointF inScene) const { return (inScene - origin) * zoom; }
    Rect area(QSizeF size) const { return toRect({origin, size / zoom}); }
    QTransform transform() const { return QTransform::fromScale(zoom, zoom).translate(-origin.x(), -origin.y()); }

    /// Puts a scene point at a place on the screen.
    void pin(QPointF inScene, QPointF onScreen) { origin = inScene - onScreen / zoom; }

    /// The zoom at which all of `rect` shows, with a margin.
    static double zoomToFit(const Rect& rect, QSizeF size) {
        constexpr double margin = 64;
        return std::min(std::max(size.width() - margin, 1.0) / std::max(rect.width, 1.0),
                        std::max(size.height() - margin, 1.0) / std::max(rect.height, 1.0));
    }
};

} // namespace netwright

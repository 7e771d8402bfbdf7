#pragma once

#include "core/layout/geometry.h"

#include <QRectF>

namespace netwright {

inline QPointF toQt(Point point) {
    return {point.x, point.y};
}

inline QRectF toQt(const Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
}

inline Point toPoint(QPointF point) {
    return {point.x(), point.y()};
}

inline Rect toRect(const QRectF& rect) {
    return {rect.x(), rect.y(), rect.width(), rect.height()};
}

} // namespace netwright

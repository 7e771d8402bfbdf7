#pragma once

#include <algorithm>
#include <array>

namespace netwright {

/// In pixels at 100%, with y growing downward.
struct Point {
    double x = 0;
    double y = 0;

    Point operator+(Point other) const { return {x + other.x, y + other.y}; }
    Point operator*(double factor) const { return {x * factor, y * factor}; }
    /// Layout always runs downward. A drawing from left to right is that with x and y swapped.
    Point turned(bool leftToRight) const { return leftToRight ? Point{y, x} : *this; }
    bool operator==(const Point&) const = default;
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    static Rect around(Point point, double margin = 0) { return Rect{point.x, point.y}.grown(margin); }

    double right() const { return x + width; }
    double bottom() const { return y + height; }
    Point centre() const { return {x + width / 2, y + height / 2}; }
    Rect moved(Point by) const { return {x + by.x, y + by.y, width, height}; }
    Rect turned(bool leftToRight) const { return leftToRight ? Rect{y, x, height, width} : *this; }
    Rect grown(double margin) const { return {x - margin, y - margin, width + 2 * margin, height + 2 * margin}; }

    bool touches(const Rect& other) const {
        return x <= other.right() && other.x <= right() && y <= other.bottom() && other.y <= bottom();
    }

    Rect united(const Rect& other) const {
        const double left = std::min(x, other.x);
        const double top = std::min(y, other.y);
        return {left, top, std::max(right(), other.right()) - left, std::max(bottom(), other.bottom()) - top};
    }
};

/// A cubic Bézier curve: its start, two control points and its end.
using Curve = std::array<Point, 4>;

/// The curve that leaves one point straight down and reaches the other straight down. Every wire is made of these.
inline Curve descent(Point from, Point to) {
    const double pull = (to.y - from.y) * 0.62;
    return {from, {from.x, from.y + pull}, {to.x, to.y - pull}, to};
}

/// The curve between two points that leaves and arrives in the given directions, each along an axis.
inline Curve bend(Point from, Point leaving, Point to, Point arriving) {
    const auto pull = [&](Point along) { return 0.62 * ((to.x - from.x) * along.x + (to.y - from.y) * along.y); };
    return {from, from + leaving * pull(leaving), to + arriving * -pull(arriving), to};
}

/// A rectangle that the curve stays within.
inline Rect hullOf(const Curve& curve) {
    Rect hull = Rect::around(curve.front());
    for (const Point point : curve)
        hull = hull.united(Rect::around(point));
    return hull;
}

/// Whether it is a vertical or horizontal line.
inline bool isStraight(const Curve& curve) {
    const Rect hull = hullOf(curve);
    return hull.width < 0.01 || hull.height < 0.01;
}

inline Point pointOn(const Curve& curve, double t) {
    const double s = 1 - t;
    const std::array weights{s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t};
    Point point;
    for (std::size_t i = 0; i < curve.size(); ++i)
        point = point + Point{curve[i].x * weights[i], curve[i].y * weights[i]};
    return point;
}

} // namespace netwright

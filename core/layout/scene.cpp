#include "core/layout/scene.h"

#include "core/layout/metrics.h"

#include <cmath>
#include <ranges>

namespace netwright {
namespace {

constexpr double bandHeight = 512;
constexpr std::size_t mostBandsPerItem = 16;

std::size_t bandAt(double y) {
    return static_cast<std::size_t>(std::clamp(y / bandHeight, 0.0, 1e9));
}

void appendFlattened(const Curve& curve, std::vector<Point>& points) {
    const int steps = isStraight(curve) ? 1 : 8;
    for (int step = 1; step < steps; ++step)
        points.push_back(pointOn(curve, static_cast<double>(step) / steps));
    points.push_back(curve.back());
}

double distanceTo(std::span<const Point> line, Point point) {
    double nearest = HUGE_VAL;
    for (std::size_t i = 1; i < line.size(); ++i) {
        const Point a = line[i - 1];
        const Point along{line[i].x - a.x, line[i].y - a.y};
        const double squared = std::max(along.x * along.x + along.y * along.y, 1e-9);
        const double t = std::clamp(((point.x - a.x) * along.x + (point.y - a.y) * along.y) / squared, 0.0, 1.0);
        nearest = std::min(nearest, std::hypot(a.x + t * along.x - point.x, a.y + t * along.y - point.y));
    }
    return nearest;
}

/// Out below the source, up beside both boxes, and in from above.
std::vector<Curve> loopBack(Point start, Point end) {
    const double side = std::max(start.x + 110, end.x + 50);
    const Point low{side, start.y};
    const Point high{side, end.y};
    return {{start, start + Point{0, 36}, low + Point{0, 36}, low},
            {low, low, high, high},
            {high, high + Point{0, -30}, end + Point{0, -30}, end}};
}

} // namespace

Rect Box::rowRect(std::size_t row) const {
    Rect place = rows[row].place.moved({rect.x, rect.y});
    // A node may have been widened for the labels of its outputs.
    if (kind == Kind::Operator)
        place.width = rect.width;
    return place;
}

Rect Box::headerRect() const {
    return {rect.x, rect.y, rect.width, metrics::headerHeight};
}

Point Wire::directionAt(int knot) const {
    switch (knots[knot].heading) {
    case Heading::Right: return {1, 0};
    case Heading::Up: return {0, -1};
    default: return Point{0, 1}.turned(leftToRight);
    }
}

Rect Wire::labelRect() const {
    const Point start = knots.front().at;
    const bool liesAbove =
        leftToRight || (knots.front().heading != Heading::Along && knots.front().heading == knots.back().heading);
    return {start.x + metrics::labelGap, start.y + (liesAbove ? 1 - metrics::labelHeight : 2),
            metrics::textWidth(label, metrics::smallFont), metrics::labelHeight - 2};
}

std::vector<Curve> Wire::curvesTo(int knot, double spare) const {
    if (const int previous = knots[knot].previous; knots[knot].heading != Heading::Along)
        return {bend(knots[previous].at, directionAt(previous), knots[knot].at + directionAt(knot) * -spare,
                     directionAt(knot))};
    const Point start = knots[knots[knot].previous].at.turned(leftToRight);
    const Point end = knots[knot].at.turned(leftToRight) + Point{0, -spare};
    std::vector<Curve> curves = knots[knot].backward ? loopBack(start, end) : std::vector{descent(start, end)};
    for (Point& point : curves | std::views::join)
        point = point.turned(leftToRight);
    return curves;
}

std::vector<Point> Wire::polylineTo(int knot) const {
    std::vector<int> way;
    for (; knot > 0; knot = knots[knot].previous)
        way.push_back(knot);
    std::vector<Point> points{knots.front().at};
    for (const int next : std::views::reverse(way))
        for (const Curve& curve : curvesTo(next))
            appendFlattened(curve, points);
    return points;
}

void Scene::Bands::add(int item, const Rect& rect) {
    const std::size_t first = bandAt(rect.y);
    const std::size_t last = bandAt(rect.bottom());
    if (last - first >= mostBandsPerItem)
        return m_long.push_back(item);
    m_bands.resize(std::max(m_bands.size(), last + 1));
    for (std::size_t band = first; band <= last; ++band)
        m_bands[band].push_back(item);
}

std::vector<int> Scene::Bands::candidates(const Rect& area) const {
    std::vector<int> items = m_long;
    for (std::size_t band = bandAt(area.y); band <= bandAt(area.bottom()) && band < m_bands.size(); ++band)
        items.append_range(m_bands[band]);
    if (items.empty())
        return items;
    // Sorted and made distinct in one pass, since from afar these are all the items, on every frame.
    const auto [lowest, highest] = std::ranges::minmax(items);
    std::vector<char> present(highest - lowest + 1);
    for (const int item : items)
        present[item - lowest] = 1;
    items.clear();
    for (int item = lowest; item <= highest; ++item)
        if (present[item - lowest] != 0)
            items.push_back(item);
    return items;
}

Scene::Scene(Parts parts) : m_parts(std::move(parts)) {
    m_bounds = boxes().empty() ? Rect{} : boxes().front().rect;
    for (int index = 0; const Box& box : boxes()) {
        m_bounds = m_bounds.united(box.rect);
        if (!box.members.empty() || box.run)
            m_groups.push_back(index);
        m_boxBands.add(index++, box.rect.turned(isLeftToRight()));
    }
    const auto noteWire = [this](ValueId value, int wire) {
        if (!value || wireOf(value) >= 0)
            return;
        if (value.index >= m_wireOfValue.size())
            m_wireOfValue.resize(2 * std::size_t{value.index} + 1, -1);
        m_wireOfValue[value.index] = wire;
    };
    for (int index = 0; Wire& wire : m_parts.wires) {
        wire.bounds = wire.labelRect();
        for (int knot = 0; knot < std::ssize(wire.knots); ++knot) {
            wire.bounds = wire.bounds.united(Rect::around(wire.knots[knot].at));
            if (wire.knots[knot].backward)
                for (const Curve& curve : wire.curvesTo(knot))
                    wire.bounds = wire.bounds.united(hullOf(curve));
        }
        m_bounds = m_bounds.united(wire.bounds);
        m_wireBands.add(index, wire.bounds.turned(isLeftToRight()));
        for (const ValueId value : wire.bundled)
            noteWire(value, index);
        noteWire(wire.value, index++);
    }
}

Rect Scene::boundsOf(std::span<const int> boxes) const {
    Rect bounds = boxes.empty() ? Rect{} : m_parts.boxes[boxes.front()].rect;
    for (const int box : boxes)
        bounds = bounds.united(m_parts.boxes[box].rect);
    return bounds;
}

std::vector<int> Scene::boxesIn(const Rect& area) const {
    if (!m_bounds.touches(area))
        return {};
    std::vector<int> found = m_boxBands.candidates(area.turned(isLeftToRight()));
    std::erase_if(found, [&](int box) { return !boxes()[box].rect.touches(area); });
    return found;
}

std::vector<int> Scene::wiresIn(const Rect& area) const {
    std::vector<int> found = m_wireBands.candidates(area.turned(isLeftToRight()));
    std::erase_if(found, [&](int wire) { return !wires()[wire].bounds.touches(area); });
    return found;
}

int Scene::boxOf(NodeId node) const {
    return m_parts.boxOf(node);
}

int Scene::boxOf(ValueId value) const {
    if (const int wire = wireOf(value); wire >= 0)
        return wires()[wire].source;
    const auto shows = [&](const Box& box) {
        return box.value == value || std::ranges::contains(box.ports, value) ||
               std::ranges::contains(box.rows, value, &Row::value);
    };
    const auto found = value ? std::ranges::find_if(boxes(), shows) : boxes().end();
    return found == boxes().end() ? -1 : static_cast<int>(found - boxes().begin());
}

int Scene::counterpartOf(const Box& box) const {
    if (box.node)
        return boxOf(box.node);
    const auto isSame = [&](const Box& own) {
        return box.isPort() && box.key.empty() ? own.kind == box.kind && own.value == box.value : own.key == box.key;
    };
    if (const auto found = std::ranges::find_if(boxes(), isSame);
        found != boxes().end() && (box.isPort() || !box.key.empty()))
        return static_cast<int>(found - boxes().begin());
    return box.members.empty() ? -1 : boxOf(box.members.front());
}

int Scene::wireOf(ValueId value) const {
    return value.index < m_wireOfValue.size() ? m_wireOfValue[value.index] : -1;
}

int Scene::wireNear(Point point, double tolerance) const {
    const Rect area = Rect::around(point, tolerance);
    int nearest = -1;
    for (const int index : wiresIn(area)) {
        const Wire& wire = wires()[index];
        if (!wire.label.empty() && wire.labelRect().touches(Rect::around(point)))
            return index;
        for (int knot = 1; knot < std::ssize(wire.knots); ++knot)
            for (const Curve& curve : wire.curvesTo(knot)) {
                if (!hullOf(curve).touches(area))
                    continue;
                std::vector<Point> line{curve.front()};
                appendFlattened(curve, line);
                if (const double distance = distanceTo(line, point); distance <= tolerance) {
                    tolerance = distance;
                    nearest = index;
                }
            }
    }
    return nearest;
}

} // namespace netwright

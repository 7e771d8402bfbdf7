#include "core/layout/scene.h"

#include "core/layout/metrics.h"

#include <cmath>

namespace netwright {
namespace {

constexpr double bandHeight = 512;
constexpr std::size_t mostBandsPerItem = 16;

std::size_t bandAt(double y) {
    return static_cast<std::size_t>(std::clamp(y / bandHeight, 0.0, 1e9));
}

void appendFlattened(const Curve& curve, std::vector<Point>& points) {
    const bool straight = std::ranges::all_of(curve, [&](Point point) { return point.x == curve[0].x; });
    const int steps = straight ? 1 : 8;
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

} // namespace

Rect Box::rowRect(std::size_t row) const {
    return {rect.x,
            rect.y + metrics::headerHeight + metrics::rowsPadding + static_cast<double>(row) * metrics::rowHeight,
            rect.width, metrics::rowHeight};
}

Rect Wire::labelRect() const {
    return {route.trunk.front().x + metrics::labelGap, route.trunk.front().y + 2,
            metrics::textWidth(label, metrics::smallFont), metrics::labelHeight - 2};
}

std::vector<Curve> Wire::curvesOf(std::size_t reader) const {
    const auto [start, end, upward] = route.branches[reader];
    if (!upward)
        return {descent(start, end)};
    // Out below the source, up beside both boxes, and in from above.
    const double side = std::max(start.x + 110, end.x + 50);
    const Point low{side, start.y};
    const Point high{side, end.y};
    return {{start, start + Point{0, 36}, low + Point{0, 36}, low},
            {low, low, high, high},
            {high, high + Point{0, -30}, end + Point{0, -30}, end}};
}

std::vector<Point> Wire::polylineTo(std::size_t reader) const {
    const Point start = route.branches[reader].start;
    std::vector<Point> points{route.trunk.front()};
    for (std::size_t i = 1; i < route.trunk.size() && route.trunk[i].y <= start.y; ++i)
        appendFlattened(descent(route.trunk[i - 1], route.trunk[i]), points);
    if (points.back() != start)
        points.push_back(start);
    for (const Curve& curve : curvesOf(reader))
        appendFlattened(curve, points);
    return points;
}

void Scene::Bands::add(int item, const Rect& rect) {
    const std::size_t first = bandAt(rect.y);
    const std::size_t last = bandAt(rect.bottom());
    if (last - first >= mostBandsPerItem)
        return m_tall.push_back(item);
    m_bands.resize(std::max(m_bands.size(), last + 1));
    for (std::size_t band = first; band <= last; ++band)
        m_bands[band].push_back(item);
}

std::vector<int> Scene::Bands::candidates(const Rect& area) const {
    std::vector<int> items = m_tall;
    for (std::size_t band = bandAt(area.y); band <= bandAt(area.bottom()) && band < m_bands.size(); ++band)
        items.append_range(m_bands[band]);
    std::ranges::sort(items);
    items.erase(std::ranges::unique(items).begin(), items.end());
    return items;
}

Scene::Scene(std::vector<Box> boxes, std::vector<Wire> wires, std::unordered_map<NodeId, int> folded)
    : m_boxes(std::move(boxes)), m_wires(std::move(wires)), m_boxOfNode(std::move(folded)) {
    m_bounds = m_boxes.empty() ? Rect{} : m_boxes.front().rect;
    for (int index = 0; const Box& box : m_boxes) {
        m_bounds = m_bounds.united(box.rect);
        m_boxBands.add(index, box.rect);
        if (box.node)
            m_boxOfNode[box.node] = index;
        ++index;
    }
    for (int index = 0; Wire& wire : m_wires) {
        wire.bounds = wire.labelRect();
        for (const Point point : wire.route.trunk)
            wire.bounds = wire.bounds.united(Rect::around(point));
        for (std::size_t reader = 0; reader < wire.readers.size(); ++reader)
            if (!wire.readers[reader].tagged)
                for (const Curve& curve : wire.curvesOf(reader))
                    for (const Point point : curve)
                        wire.bounds = wire.bounds.united(Rect::around(point));
        m_bounds = m_bounds.united(wire.bounds);
        m_wireBands.add(index, wire.bounds);
        m_wireOfValue.emplace(wire.value, index++);
    }
}

std::vector<int> Scene::boxesIn(const Rect& area) const {
    std::vector<int> found = m_boxBands.candidates(area);
    std::erase_if(found, [&](int box) { return !m_boxes[box].rect.touches(area); });
    return found;
}

std::vector<int> Scene::wiresIn(const Rect& area) const {
    std::vector<int> found = m_wireBands.candidates(area);
    std::erase_if(found, [&](int wire) { return !m_wires[wire].bounds.touches(area); });
    return found;
}

int Scene::boxOf(NodeId node) const {
    const auto found = m_boxOfNode.find(node);
    return found == m_boxOfNode.end() ? -1 : found->second;
}

int Scene::counterpartOf(const Box& box) const {
    if (box.node)
        return boxOf(box.node);
    const auto found =
        std::ranges::find_if(m_boxes, [&](const Box& own) { return own.kind == box.kind && own.value == box.value; });
    return found == m_boxes.end() ? -1 : static_cast<int>(found - m_boxes.begin());
}

Rect Scene::boundsOf(std::span<const int> boxes) const {
    Rect bounds = boxes.empty() ? Rect{} : m_boxes[boxes.front()].rect;
    for (const int box : boxes)
        bounds = bounds.united(m_boxes[box].rect);
    return bounds;
}

int Scene::wireOf(ValueId value) const {
    const auto found = m_wireOfValue.find(value);
    return found == m_wireOfValue.end() ? -1 : found->second;
}

int Scene::boxOf(ValueId value) const {
    if (const int wire = wireOf(value); wire >= 0)
        return m_wires[wire].source;
    const auto shows = [&](const Box& box) {
        return box.value == value || std::ranges::contains(box.rows, value, &Row::value);
    };
    const auto found = value ? std::ranges::find_if(m_boxes, shows) : m_boxes.end();
    return found == m_boxes.end() ? -1 : static_cast<int>(found - m_boxes.begin());
}

int Scene::wireNear(Point point, double tolerance) const {
    int nearest = -1;
    double best = tolerance;
    for (const int index : wiresIn(Rect::around(point, tolerance))) {
        const Wire& wire = m_wires[index];
        if (!wire.label.empty() && wire.labelRect().touches(Rect::around(point)))
            return index;
        std::vector<Point> line{wire.route.trunk.front()};
        for (std::size_t i = 1; i < wire.route.trunk.size(); ++i)
            appendFlattened(descent(wire.route.trunk[i - 1], wire.route.trunk[i]), line);
        double distance = distanceTo(line, point);
        for (std::size_t reader = 0; reader < wire.readers.size(); ++reader) {
            if (wire.readers[reader].tagged)
                continue;
            line.assign(1, wire.route.branches[reader].start);
            for (const Curve& curve : wire.curvesOf(reader))
                appendFlattened(curve, line);
            distance = std::min(distance, distanceTo(line, point));
        }
        if (distance <= best) {
            best = distance;
            nearest = index;
        }
    }
    return nearest;
}

} // namespace netwright

#include "core/base/text.h"
#include "core/layout/geometry.h"
#include "tests/bench/bench.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

namespace netwright::bench {
namespace {

struct Line {
    /// Wires from one box fan out from one place, and do not cross each other by doing so.
    std::string source;
    std::vector<Point> points;
};

nlohmann::json read(const Path& drawing) {
    return nlohmann::json::parse(std::ifstream(drawing));
}

std::size_t countCrossings(const std::vector<Line>& lines) {
    struct Segment {
        Point a;
        Point b;
        const Line* line;
    };
    std::vector<Segment> segments;
    for (const Line& line : lines)
        for (std::size_t i = 1; i < line.points.size(); ++i) {
            const auto [a, b] = std::ranges::minmax(line.points[i - 1], line.points[i], {}, &Point::y);
            segments.push_back({a, b, &line});
        }
    std::ranges::sort(segments, {}, [](const Segment& segment) { return segment.a.y; });
    const auto side = [](const Segment& s, Point p) {
        return (s.b.x - s.a.x) * (p.y - s.a.y) - (s.b.y - s.a.y) * (p.x - s.a.x);
    };
    std::set<std::pair<long, long>> places;
    for (auto s = segments.begin(); s != segments.end(); ++s)
        for (auto t = s + 1; t != segments.end() && t->a.y <= s->b.y; ++t) {
            const double from = side(*s, t->a);
            const double to = side(*s, t->b);
            if (s->line->source == t->line->source || (from > 0) == (to > 0) ||
                (side(*t, s->a) > 0) == (side(*t, s->b) > 0))
                continue;
            const double share = from / (from - to);
            places.emplace(std::lround(t->a.x + share * (t->b.x - t->a.x)),
                           std::lround(t->a.y + share * (t->b.y - t->a.y)));
        }
    return places.size();
}

} // namespace

std::string wholeGraphDot(const Path& drawing, bool inArgumentOrder) {
    const nlohmann::json json = read(drawing);
    std::string dot = "digraph { node [shape=box, fixedsize=true, label=\"\"];\n";
    for (int index = 0; const auto& node : json["nodes"])
        dot += text("n{} [width={:.3f}, height={:.3f}];\n", index++, node["width"].get<double>() / 72,
                    node["height"].get<double>() / 72);
    std::vector<nlohmann::json> edges(std::from_range, json["edges"]);
    if (inArgumentOrder) {
        dot += "ordering=in;\n";
        std::ranges::stable_sort(edges, {}, [](const nlohmann::json& edge) { return edge["slot"].get<int>(); });
    }
    for (const auto& edge : edges)
        dot += text("n{} -> n{};\n", edge["from"].get<int>(), edge["to"].get<int>());
    return dot + "}\n";
}

std::size_t crossingsOfDrawing(const Path& drawing) {
    const nlohmann::json json = read(drawing);
    std::vector<Line> lines;
    for (const auto& edge : json["edges"]) {
        Line& line = lines.emplace_back(edge["from"].dump());
        for (const auto& point : edge["points"])
            line.points.push_back({point[0].get<double>(), point[1].get<double>()});
    }
    return countCrossings(lines);
}

std::size_t crossingsOfPlainDot(const Path& plain) {
    std::vector<Line> lines;
    std::ifstream file(plain);
    for (std::string row; std::getline(file, row);) {
        std::istringstream words(row);
        std::string kind;
        std::string head;
        Line line;
        std::size_t count = 0;
        if (!(words >> kind >> line.source >> head >> count) || kind != "edge")
            continue;
        std::vector<Point> controls(count);
        for (Point& point : controls) {
            words >> point.x >> point.y;
            point = {point.x * 72, point.y * 72};
        }
        line.points.push_back(controls.front());
        for (std::size_t i = 0; i + 3 < count; i += 3)
            for (int step = 1; step <= 8; ++step)
                line.points.push_back(
                    pointOn({controls[i], controls[i + 1], controls[i + 2], controls[i + 3]}, step / 8.0));
        lines.push_back(std::move(line));
    }
    return countCrossings(lines);
}

} // namespace netwright::bench

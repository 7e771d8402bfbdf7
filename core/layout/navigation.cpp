#include "core/layout/navigation.h"

#include <cmath>

namespace netwright {
namespace {

int nearest(const Scene& scene, std::span<const int> boxes, Point to) {
    const auto distance = [&](int box) {
        const Point centre = scene.boxes()[box].rect.centre();
        return std::hypot(centre.x - to.x, centre.y - to.y);
    };
    return boxes.empty() ? -1 : std::ranges::min(boxes, {}, distance);
}

} // namespace

int neighbourOf(const Scene& scene, int box, Direction direction) {
    const bool vertical = direction == Direction::Up || direction == Direction::Down;
    const bool back = direction == Direction::Up || direction == Direction::Left;
    const Rect& rect = scene.boxes()[box].rect;
    std::vector<int> candidates;
    if (vertical == scene.isLeftToRight()) {
        const Rect own = rect.turned(vertical);
        const double reach = scene.bounds().turned(vertical).width;
        candidates = leavesIn(
            scene, Rect{back ? own.x - 1 - reach : own.right() + 1, own.y, reach, own.height}.turned(vertical));
    } else {
        for (const Wire& wire : scene.wires())
            for (const Wire::Reader& reader : wire.readers)
                if ((back ? reader.box : wire.source) == box)
                    candidates.push_back(back ? wire.source : reader.box);
    }
    return nearest(scene, candidates, rect.centre());
}

std::vector<int> leavesIn(const Scene& scene, const Rect& area) {
    std::vector<int> boxes = scene.boxesIn(area);
    std::erase_if(boxes, [&](int box) { return scene.boxes()[box].kind == Box::Kind::Frame; });
    return boxes;
}

int boxAmid(const Scene& scene, const Rect& area) {
    return nearest(scene, leavesIn(scene, area), area.centre());
}

} // namespace netwright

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
    const Rect& rect = scene.boxes()[box].rect;
    std::vector<int> candidates;
    if (direction == Direction::Left || direction == Direction::Right) {
        const Rect& all = scene.bounds();
        candidates =
            scene.boxesIn(direction == Direction::Left ? Rect{all.x - 1, rect.y, rect.x - all.x, rect.height}
                                                       : Rect{rect.right() + 1, rect.y, all.width, rect.height});
    } else {
        for (const Wire& wire : scene.wires())
            for (const Wire::Reader& reader : wire.readers)
                if ((direction == Direction::Up ? reader.box : wire.source) == box)
                    candidates.push_back(direction == Direction::Up ? wire.source : reader.box);
    }
    return nearest(scene, candidates, rect.centre());
}

int boxAmid(const Scene& scene, const Rect& area) {
    return nearest(scene, scene.boxesIn(area), area.centre());
}

} // namespace netwright

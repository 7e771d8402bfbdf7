#include "core/layout/patching/likeness.h"

#include "core/layout/metrics.h"
#include "core/layout/nesting.h"

#include <map>
#include <ranges>

namespace netwright {
namespace {

bool haveSameWidth(const std::string& one, const std::string& other) {
    return one == other || metrics::textWidth(one, metrics::smallFont) == metrics::textWidth(other, metrics::smallFont);
}

} // namespace

Likeness::Likeness(const Scene::Parts& parts, const Scene& earlier) {
    matchBoxes(parts, earlier);
    matchWires(parts, earlier);
}

void Likeness::matchBoxes(const Scene::Parts& parts, const Scene& earlier) {
    std::multimap<std::tuple<Box::Kind, ValueId, std::string>, int> portsAndGroups;
    for (const auto& [index, box] : std::views::enumerate(earlier.boxes()))
        if (!box.node)
            portsAndGroups.emplace(std::tuple(box.kind, box.value, box.key), static_cast<int>(index));
    const auto take = [&](const Box& box) {
        if (box.node) {
            // It may have been drawn inside a reader or a group.
            const int old = earlier.boxOf(box.node);
            return old >= 0 && earlier.boxes()[old].node == box.node ? old : -1;
        }
        const auto [first, end] = portsAndGroups.equal_range({box.kind, box.value, box.key});
        return first == end ? -1 : portsAndGroups.extract(first).mapped();
    };

    std::vector<bool> isKept(earlier.boxes().size());
    earlierBox.reserve(parts.boxes.size());
    for (const auto& [box, outputs] : std::views::zip(parts.boxes, countOutputs(parts))) {
        const int old = earlierBox.emplace_back(take(box));
        if (old < 0)
            continue;
        const Rect size = box.rect.turned(parts.leftToRight);
        const Rect was = earlier.boxes()[old].rect.turned(parts.leftToRight);
        // Placing widens a box that has several outputs.
        isKept[old] = size.height == was.height && (size.width == was.width || (outputs > 1 && size.width < was.width));
    }
    for (int old = 0; old < std::ssize(isKept); ++old)
        if (!isKept[old])
            disturbed.push_back(old);
}

void Likeness::matchWires(const Scene::Parts& parts, const Scene& earlier) {
    const auto isSameReader = [&](const Wire::Reader& now, const Wire::Reader& was) {
        return earlierBox[now.box] == was.box && now.slot == was.slot;
    };
    const auto disturbEnds = [this](const Wire& wire, const auto& earlierOf) {
        disturbed.push_back(earlierOf(wire.source));
        for (const Wire::Reader& reader : wiredReadersOf(wire))
            disturbed.push_back(earlierOf(reader.box));
    };

    std::vector<bool> isKept(earlier.wires().size());
    earlierWire.reserve(parts.wires.size());
    for (const Wire& wire : parts.wires) {
        const int old = earlier.wireOf(wire.value);
        const Wire* was = old < 0 || isKept[old] ? nullptr : &earlier.wires()[old];
        const bool isSame = was && earlierBox[wire.source] == was->source && haveSameWidth(wire.label, was->label) &&
                            std::ranges::equal(wiredReadersOf(wire), wiredReadersOf(*was), isSameReader);
        earlierWire.push_back(isSame ? old : -1);
        if (isSame)
            isKept[old] = true;
        else
            disturbEnds(wire, [this](int box) { return earlierBox[box]; });
    }
    for (int old = 0; old < std::ssize(isKept); ++old)
        if (!isKept[old])
            disturbEnds(earlier.wires()[old], std::identity());
    std::erase(disturbed, -1);
}

} // namespace netwright

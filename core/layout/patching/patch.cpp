#include "core/layout/patching/patch.h"

#include "core/layout/nesting.h"
#include "core/layout/patching/likeness.h"
#include "core/layout/stack.h"

#include <cmath>
#include <ranges>

namespace netwright {
namespace {

/// The band may hold this share of the boxes.
constexpr double largestBand = 0.25;

enum class Zone : std::uint8_t { Above, Band, Below };

/// In a drawing without frames, a wire's knots are those of its trunk from the top down, and then one at each reader.
std::vector<Point> trunkOf(const Wire& wire) {
    std::vector<Point> trunk;
    for (const Wire::Knot& knot :
         wire.knots | std::views::take(std::ssize(wire.knots) - std::ranges::distance(wiredReadersOf(wire))))
        trunk.push_back(knot.at.turned(wire.leftToRight));
    return trunk;
}

/// Only for a `y` at which the trunk runs straight, as it does at a seam and at the top of a rank.
double xOfTrunkAt(std::span<const Point> trunk, double y) {
    return std::prev(std::ranges::upper_bound(trunk, y, {}, &Point::y))->x;
}

/// All positions here are in flow coordinates, in which wires run down.
class Patch {
public:
    Patch(Scene::Parts& parts, const Scene& earlier) : m_parts(parts), m_earlier(earlier), m_likeness(parts, earlier) {
        findBand();
        m_band.leftToRight = parts.leftToRight;
    }

    bool isPossible() const {
        const auto inBand = static_cast<double>(std::ranges::count(m_zones, Zone::Band));
        return (inBand > 0 || m_top == m_bottom) && inBand <= largestBand * static_cast<double>(m_zones.size()) &&
               std::ranges::all_of(m_parts.wires, [this](const Wire& wire) { return staysAboveReaders(wire); });
    }

    void apply(Layouter& layouter, const std::stop_token& stop) {
        cutOutBand();
        placeBand(m_band, m_passages, layouter, stop);
        m_floor = m_band.seams.back() + m_top;
        m_shift = shiftBelow();
        for (int box = 0; box < std::ssize(m_parts.boxes); ++box) {
            const Box& placed = m_zones[box] == Zone::Band ? m_band.boxes[m_boxInBand[box]]
                                                           : m_earlier.boxes()[m_likeness.earlierBox[box]];
            m_parts.boxes[box].rect = placed.rect.moved(turned(shiftOf(m_zones[box])));
        }
        for (int wire = 0; wire < std::ssize(m_parts.wires); ++wire)
            placeWire(wire);
        joinSeams();
    }

private:
    Point turned(Point point) const { return point.turned(m_parts.leftToRight); }
    double topOf(int earlierBox) const { return m_earlier.boxes()[earlierBox].rect.turned(m_parts.leftToRight).y; }
    Point shiftOf(Zone zone) const {
        return zone == Zone::Above ? Point{} : zone == Zone::Band ? Point{0, m_top} : m_shift;
    }
    const Wire& earlierOf(int wire) const { return m_earlier.wires()[m_likeness.earlierWire[wire]]; }

    /// New boxes that disturb nothing get a band at the end.
    void findBand() {
        const std::span<const double> seams = m_earlier.seams();
        m_top = m_bottom = seams.back();
        if (!m_likeness.disturbed.empty()) {
            const auto [first, last] = std::ranges::minmax(
                m_likeness.disturbed | std::views::transform([this](int box) { return topOf(box); }));
            m_top = *std::prev(std::ranges::upper_bound(seams, first));
            m_bottom = *std::ranges::upper_bound(seams, last);
        }
        m_zones.reserve(m_parts.boxes.size());
        for (const int old : m_likeness.earlierBox) {
            const double y = old < 0 ? m_top : topOf(old);
            m_zones.push_back(y < m_top ? Zone::Above : y > m_bottom ? Zone::Below : Zone::Band);
            if (y > m_bottom)
                m_nextRank = std::min(m_nextRank, y);
        }
    }

    /// Within the band the layout sees to that, and elsewhere a reader that shows a tag may be new.
    bool staysAboveReaders(const Wire& wire) const {
        const Zone zone = m_zones[wire.source];
        return std::ranges::all_of(wire.readers, [&](const Wire::Reader& reader) {
            if (reader.tagged && zone != Zone::Band && zone == m_zones[reader.box])
                return topOf(m_likeness.earlierBox[wire.source]) < topOf(m_likeness.earlierBox[reader.box]);
            return zone <= m_zones[reader.box];
        });
    }

    Zone lastZoneOf(const Wire& wire) const {
        Zone last = m_zones[wire.source];
        for (const Wire::Reader& reader : wiredReadersOf(wire))
            last = std::max(last, m_zones[reader.box]);
        return last;
    }

    /// A wire that has changed lies wholly inside, so each that comes or goes has an earlier way.
    void cutOutBand() {
        m_boxInBand.assign(m_parts.boxes.size(), Flow::outside);
        for (int box = 0; box < std::ssize(m_parts.boxes); ++box)
            if (m_zones[box] == Zone::Band) {
                m_boxInBand[box] = static_cast<int>(m_band.boxes.size());
                m_band.boxes.push_back({.kind = m_parts.boxes[box].kind, .rect = m_parts.boxes[box].rect});
            }
        m_wireInBand.assign(m_parts.wires.size(), -1);
        for (int index = 0; index < std::ssize(m_parts.wires); ++index) {
            const Wire& wire = m_parts.wires[index];
            const Zone first = m_zones[wire.source];
            const Zone last = lastZoneOf(wire);
            if (first == Zone::Below || last == Zone::Above)
                continue;
            m_wireInBand[index] = static_cast<int>(m_band.wires.size());
            Wire& stretch = m_band.wires.emplace_back(wire.value, m_boxInBand[wire.source], wire.label);
            for (const Wire::Reader& reader : wire.readers)
                if (m_zones[reader.box] == Zone::Band && (!reader.tagged || first == Zone::Band))
                    stretch.readers.push_back({m_boxInBand[reader.box], reader.slot, reader.tagged});
            Passage& passage = m_passages.emplace_back();
            if (first == Zone::Above)
                passage.entry = xOfTrunkAt(trunkOf(earlierOf(index)), m_top);
            if (last == Zone::Below)
                passage.exit = xOfTrunkAt(trunkOf(earlierOf(index)), m_bottom);
        }
    }

    /// The drawing below moves sideways so that the middle one of the wires runs on as before.
    Point shiftBelow() const {
        if (std::isinf(m_nextRank))
            return {};
        std::vector<double> shifts;
        for (const auto& [wire, passage] : std::views::zip(m_band.wires, m_passages))
            if (passage.exit)
                shifts.push_back(trunkOf(wire).back().x - *passage.exit);
        if (shifts.empty())
            shifts.push_back(0);
        std::ranges::sort(shifts);
        const double gap = std::max(m_nextRank - m_bottom, gapFor(shifts.back() - shifts.front()));
        return {shifts[shifts.size() / 2], m_floor + gap - m_nextRank};
    }

    void placeWire(int index) {
        Wire& wire = m_parts.wires[index];
        wire.leftToRight = m_parts.leftToRight;
        if (m_wireInBand[index] >= 0)
            return splice(index);
        const Wire& was = earlierOf(index);
        const Point shift = turned(shiftOf(m_zones[wire.source]));
        wire.knots = was.knots;
        for (Wire::Knot& knot : wire.knots)
            knot.at = knot.at + shift;
        for (auto&& [reader, old] : std::views::zip(wiredReadersOf(wire), wiredReadersOf(was)))
            reader.knot = old.knot;
    }

    std::vector<Point> splicedTrunk(int index) const {
        const Passage& passage = m_passages[m_wireInBand[index]];
        const std::vector<Point> old = passage.entry || passage.exit ? trunkOf(earlierOf(index)) : std::vector<Point>();
        std::vector<Point> trunk;
        for (const Point point : old)
            if (point.y < m_top)
                trunk.push_back(point);
        for (const Point point : trunkOf(m_band.wires[m_wireInBand[index]]))
            trunk.push_back(point + shiftOf(Zone::Band));
        if (passage.exit && old.back().y > m_bottom) {
            trunk.push_back(Point{xOfTrunkAt(old, m_nextRank), m_nextRank} + m_shift);
            for (const Point point : old)
                if (point.y > m_nextRank)
                    trunk.push_back(point + m_shift);
        }
        return trunk;
    }

    /// Joins a wire's new stretch in the band to its earlier ones above and below.
    void splice(int index) {
        Wire& wire = m_parts.wires[index];
        const std::vector<Point> trunk = splicedTrunk(index);
        for (const Point point : trunk)
            wire.knots.push_back({turned(point), static_cast<int>(wire.knots.size()) - 1});

        const Wire& stretch = m_band.wires[m_wireInBand[index]];
        const Wire& was = m_likeness.earlierWire[index] < 0 ? stretch : earlierOf(index);
        auto inStretch = wiredReadersOf(stretch);
        auto nextInStretch = inStretch.begin();
        for (auto&& [reader, old] : std::views::zip(wiredReadersOf(wire), wiredReadersOf(was))) {
            const Zone zone = m_zones[reader.box];
            const Wire& way = zone == Zone::Band ? stretch : was;
            const Wire::Knot& end = way.knots[zone == Zone::Band ? (nextInStretch++)->knot : old.knot];
            const double from = turned(way.knots[end.previous].at).y;
            const double start = zone == Zone::Below && from <= m_bottom ? m_floor : from + shiftOf(zone).y;
            reader.knot = static_cast<int>(wire.knots.size());
            wire.knots.push_back(
                {end.at + turned(shiftOf(zone)),
                 static_cast<int>(std::ranges::lower_bound(trunk, start, {}, &Point::y) - trunk.begin()),
                 end.backward});
        }
    }

    void joinSeams() {
        for (const double seam : m_earlier.seams())
            if (seam < m_top)
                m_parts.seams.push_back(seam);
        for (const double seam : m_band.seams)
            m_parts.seams.push_back(seam + m_top);
        for (const double seam : m_earlier.seams())
            if (seam > m_bottom)
                m_parts.seams.push_back(seam + m_shift.y);
    }

    Scene::Parts& m_parts;
    const Scene& m_earlier;
    const Likeness m_likeness;
    /// In the earlier drawing: the seams around the band, and the top of the first boxes below it.
    double m_top = 0;
    double m_bottom = 0;
    double m_nextRank = HUGE_VAL;
    /// By box.
    std::vector<Zone> m_zones;

    Scene::Parts m_band;
    std::vector<Passage> m_passages;
    std::vector<int> m_boxInBand;
    std::vector<int> m_wireInBand;
    /// In the new drawing: where the band ends, and how far all below it has moved.
    double m_floor = 0;
    Point m_shift;
};

} // namespace

bool placeAsPatch(Scene::Parts& parts, const Scene& earlier, Layouter& layouter, const std::stop_token& stop) {
    if (parts.boxes.size() < fewestBoxesToPatch || earlier.seams().empty() ||
        earlier.isLeftToRight() != parts.leftToRight ||
        std::ranges::contains(parts.boxes, Box::Kind::Frame, &Box::kind))
        return false;
    Patch patch(parts, earlier);
    if (!patch.isPossible())
        return false;
    patch.apply(layouter, stop);
    return true;
}

} // namespace netwright

#include "core/layout/hourglass.h"

#include <ranges>

namespace netwright {
namespace {

constexpr double rowGap = 52;
constexpr double rowIndent = 36;
constexpr double gapAcross = 70;
constexpr double portGap = 24;

class Hourglass {
public:
    explicit Hourglass(Scene::Parts& parts) : m_parts(parts), m_seats(parts.boxes.size()) {}

    bool place() {
        if (!assignSeats())
            return false;
        for (const Wire& wire : m_parts.wires)
            for (const Wire::Reader& reader : wire.readers)
                if (!courseOf(wire.source, reader.box))
                    return false;
        placeBoxes();
        routeWires();
        return true;
    }

private:
    enum class Side { Left, Bottom, Right };
    enum class Course { Down, Up, Across, IntoBottom, OutOfBottom };
    /// The inputs and outputs are in row 0.
    struct Seat {
        Side side = Side::Left;
        int row = 0;
    };

    bool assignSeats() {
        std::map<int, int> rowOfLevel;
        std::set<int> rightRows;
        for (auto&& [box, seat] : std::views::zip(m_parts.boxes, m_seats)) {
            const BlockKind kind = box.kind == Box::Kind::Group && box.block ? box.block->kind : BlockKind::Unknown;
            const int level = box.block ? box.block->level : 0;
            if (box.kind == Box::Kind::Input || box.kind == Box::Kind::Output) {
                seat.side = box.kind == Box::Kind::Input ? Side::Left : Side::Right;
            } else if (kind == BlockKind::EncoderLevel || kind == BlockKind::BottomLevel) {
                seat = {kind == BlockKind::BottomLevel ? Side::Bottom : Side::Left, ++m_rows};
                rowOfLevel[level] = seat.row;
            } else if (kind == BlockKind::DecoderLevel && rowOfLevel.contains(level) && rowOfLevel[level] < m_rows &&
                       rightRows.insert(rowOfLevel[level]).second) {
                seat = {Side::Right, rowOfLevel[level]};
            } else {
                return false;
            }
        }
        return !rightRows.empty() && std::ranges::contains(m_seats, Side::Bottom, &Seat::side);
    }

    bool hasSeatBetween(Side side, int upper, int lower) const {
        return std::ranges::any_of(
            m_seats, [&](Seat seat) { return seat.side == side && seat.row > upper && seat.row < lower; });
    }

    std::optional<Course> courseOf(int source, int reader) const {
        const auto [from, to] = std::pair(m_seats[source], m_seats[reader]);
        if (from.side == Side::Left && to.side == Side::Right && from.row == to.row && from.row > 0)
            return Course::Across;
        if (from.side == Side::Left && to.side != Side::Right && to.row == from.row + 1)
            return to.side == Side::Left ? Course::Down : Course::IntoBottom;
        if (from.side != Side::Left && to.side == Side::Right && to.row < from.row &&
            !hasSeatBetween(Side::Right, to.row, from.row))
            return from.side == Side::Right ? Course::Up : Course::OutOfBottom;
        return std::nullopt;
    }

    void placeBoxes() {
        double width = 0;
        double height = 0;
        for (const Box& box : m_parts.boxes)
            if (!box.isPort()) {
                width = std::max(width, box.rect.width);
                height = std::max(height, box.rect.height);
            }
        const double inner = width / 2 + gapAcross;
        std::array<double, 3> portsWidth{};
        for (auto&& [box, seat] : std::views::zip(m_parts.boxes, m_seats)) {
            const double outward = seat.side == Side::Left ? -1 : seat.side == Side::Right ? 1 : 0;
            double centre = outward * (inner + rowIndent * (m_rows - std::max(seat.row, 1)));
            if (box.isPort()) {
                double& used = portsWidth.at(static_cast<std::size_t>(seat.side));
                centre += used == 0 ? 0 : outward * (used + box.rect.width / 2);
                used += (used == 0 ? box.rect.width / 2 : box.rect.width) + portGap;
                box.rect.y = height - box.rect.height;
            } else {
                box.rect = {0, seat.row * (height + rowGap), width, height};
            }
            box.rect.x = centre - box.rect.width / 2;
        }
        const double left =
            std::ranges::min(m_parts.boxes | std::views::transform([](const Box& box) { return box.rect.x; }));
        for (Box& box : m_parts.boxes)
            box.rect.x -= left;
    }

    std::vector<Wire::Knot> knotsOf(const Rect& from, const Rect& to, Course course) const {
        const auto knots = [](Point start, Heading leaving, Point end, Heading arriving) {
            return std::vector<Wire::Knot>{{.at = start, .heading = leaving},
                                           {.at = end, .previous = 0, .heading = arriving}};
        };
        const Point below{from.centre().x, from.bottom()};
        const Point right{from.right(), from.centre().y};
        const Point fromLeft{to.x, to.centre().y};
        const Point fromBelow{to.centre().x, to.bottom()};
        switch (course) {
        case Course::Down: return knots(below, Heading::Along, {to.centre().x, to.y}, Heading::Along);
        case Course::Up: return knots({below.x, from.y}, Heading::Up, fromBelow, Heading::Up);
        case Course::Across: return knots(right, Heading::Right, fromLeft, Heading::Right);
        case Course::IntoBottom: return knots(below, Heading::Along, fromLeft, Heading::Right);
        case Course::OutOfBottom: return knots(right, Heading::Right, fromBelow, Heading::Up);
        }
        return {};
    }

    /// A value that goes both down and across leaves its box at two places, and so takes two wires.
    void routeWires() {
        std::vector<Wire> wires;
        for (const Wire& whole : m_parts.wires)
            for (Wire::Reader reader : whole.readers) {
                Wire& wire = wires.emplace_back(whole);
                reader.knot = 1;
                wire.readers = {reader};
                wire.knots = knotsOf(m_parts.boxes[wire.source].rect, m_parts.boxes[reader.box].rect,
                                     courseOf(wire.source, reader.box).value_or(Course::Down));
            }
        m_parts.wires = std::move(wires);
    }

    Scene::Parts& m_parts;
    std::vector<Seat> m_seats;
    int m_rows = 0;
};

} // namespace

bool placeAsHourglass(Scene::Parts& parts) {
    return parts.grouped && !parts.leftToRight && Hourglass(parts).place();
}

} // namespace netwright

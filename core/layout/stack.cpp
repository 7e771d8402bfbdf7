#include "core/layout/stack.h"

#include <cmath>
#include <ranges>
#include <unordered_map>

namespace netwright {
namespace {

constexpr double smallestGap = 18;
constexpr double largestGap = 150;
constexpr double inletSpacing = 18;
constexpr double inletMargin = 14;

class Stacker {
public:
    Stacker(const Flow& flow, const Sequence& sequence) : m_flow(flow), m_sequence(sequence) {
        m_placement.boxes.resize(flow.boxes.size());
        m_placement.routes.reserve(flow.nets.size());
        for (const Flow::Net& net : flow.nets) {
            m_placement.routes.push_back({.branches = std::vector<Route::Branch>(net.readers.size())});
            if (net.entry)
                m_placement.routes.back().trunk.push_back({*net.entry, 0});
            m_continuesDrawing = m_continuesDrawing || net.entry;
        }
    }

    void add(const Piece& piece) {
        const bool isTop = piece.first() == 0 && !m_continuesDrawing;
        if (isTop)
            admit(piece);
        const double shift = isTop ? 0 : alignment(piece);
        std::vector<std::vector<Piece::Vertex>> ranks(piece.rankCount());
        for (Piece::Vertex vertex : piece.vertices()) {
            vertex.x += shift;
            ranks[vertex.rank].push_back(vertex);
        }
        const std::vector<Piece::Vertex> lanes = lanesBeside(piece, shift);
        ranks.front().append_range(lanes);
        ranks.emplace_back();
        for (std::size_t rank = 0; rank + 1 < ranks.size(); ++rank)
            addRank(ranks[rank], ranks[rank + 1]);
        for (const Piece::Vertex& lane : lanes)
            extend(lane.net, {lane.x, m_floor});
        m_placement.seams.push_back(m_floor);
    }

    Placement finish() {
        for (std::size_t net = 0; net < m_flow.nets.size(); ++net) {
            Route& route = m_placement.routes[net];
            double lowestBranch = m_flow.nets[net].leaves ? m_floor : route.trunk.front().y;
            for (auto&& [reader, branch] : std::views::zip(m_flow.nets[net].readers, route.branches)) {
                branch.upward = m_sequence.placeOf(reader.box) <= m_sequence.placeOf(m_flow.nets[net].source);
                if (const Rect& box = m_placement.boxes[reader.box]; branch.upward || reader.tagged) {
                    branch.start = route.trunk.front();
                    branch.end = {reader.inlet ? axisOf(reader.box) + *reader.inlet : box.right() - inletMargin, box.y};
                }
                lowestBranch = std::max(lowestBranch, branch.start.y);
            }
            std::erase_if(route.trunk, [&](Point point) { return point.y > lowestBranch; });
        }
        if (m_flow.boxes.empty())
            return {};
        m_placement.axis = axisOf(m_sequence.spineStart());
        m_placement.bounds = {m_placement.axis, 0, 0, m_floor};
        for (int box = 0; box < std::ssize(m_flow.boxes); ++box) {
            const Rect& rect = m_placement.boxes[box];
            const double labelsEnd = m_flow.boxes[box].shift != 0 ? 0 : m_flow.boxes[box].right;
            m_placement.bounds = m_placement.bounds.united(rect).united({axisOf(box), rect.y, labelsEnd, 0});
        }
        for (const Route& route : m_placement.routes)
            for (const Point point : route.trunk)
                m_placement.bounds = m_placement.bounds.united(Rect::around(point));
        return std::move(m_placement);
    }

private:
    Point tipOf(int net) const { return m_placement.routes[net].trunk.back(); }

    double axisOf(int box) const { return m_placement.boxes[box].centre().x - m_flow.boxes[box].shift; }

    /// Starts each net from outside at the top, straight above where it is first needed.
    void admit(const Piece& first) {
        const auto start = [&](int net, double x) {
            if (m_flow.nets[net].source == Flow::outside && m_placement.routes[net].trunk.empty())
                extend(net, {x, 0});
        };
        for (const Piece::Vertex& vertex : first.vertices()) {
            if (vertex.rank > 0)
                continue;
            if (vertex.box < 0) {
                start(vertex.net, vertex.x);
                continue;
            }
            const std::vector<Sequence::Link> wires = wiresInto(vertex.box);
            double x = vertex.x - inletSpacing * static_cast<double>(std::ssize(wires) - 1) / 2;
            for (const auto& [net, reader] : wires) {
                const std::optional<double>& inlet = m_flow.nets[net].readers[reader].inlet;
                start(net, inlet ? vertex.x + *inlet : x);
                x += inletSpacing;
            }
        }
        double right = extentOf(first).second;
        for (const int net : first.passing())
            start(net, right += laneSpacing);
    }

    /// The wired links into a box from above.
    std::vector<Sequence::Link> wiresInto(int box) const {
        std::vector<Sequence::Link> wires;
        for (const int index : m_sequence.linksInto(box)) {
            const Sequence::Link& link = m_sequence.link(index);
            const Flow::Net& net = m_flow.nets[link.net];
            if (!net.readers[link.reader].tagged && m_sequence.placeOf(net.source) < m_sequence.placeOf(box))
                wires.push_back(link);
        }
        return wires;
    }

    /// How far to move a piece so that the spine, or else the middle one of the wires, runs straight into it.
    double alignment(const Piece& piece) const {
        std::vector<double> shifts;
        for (const Piece::Vertex& vertex : piece.vertices()) {
            if (vertex.rank > 0)
                continue;
            const auto onSpine = [&](const Flow::Reader& reader) {
                return m_sequence.spineInto(reader.box) == vertex.net &&
                       m_sequence.placeOf(reader.box) >= piece.first();
            };
            if (vertex.box < 0 && std::ranges::any_of(m_flow.nets[vertex.net].readers, onSpine))
                return tipOf(vertex.net).x - vertex.x;
            if (vertex.box >= 0 && m_sequence.spineInto(vertex.box) >= 0)
                return tipOf(m_sequence.spineInto(vertex.box)).x - vertex.x;
            if (vertex.box < 0)
                shifts.push_back(tipOf(vertex.net).x - vertex.x);
            else
                for (const Sequence::Link& wire : wiresInto(vertex.box))
                    shifts.push_back(tipOf(wire.net).x - vertex.x);
        }
        if (shifts.empty()) {
            const auto [left, right] = extentOf(piece);
            return std::round(-(left + right) / 2);
        }
        std::ranges::nth_element(shifts, shifts.begin() + std::ssize(shifts) / 2);
        return shifts[shifts.size() / 2];
    }

    std::pair<double, double> extentOf(const Piece& piece) const {
        double left = HUGE_VAL;
        double right = -HUGE_VAL;
        for (const Piece::Vertex& vertex : piece.vertices()) {
            const Flow::Box box = vertex.box < 0 ? Flow::Box{} : m_flow.boxes[vertex.box];
            left = std::min(left, vertex.x - box.left);
            right = std::max(right, vertex.x + box.right);
        }
        return {left, right};
    }

    /// Passing nets keep their side and their order, and move only as far out as the piece pushes them.
    std::vector<Piece::Vertex> lanesBeside(const Piece& piece, double shift) const {
        std::vector<Piece::Vertex> lanes;
        for (const int net : piece.passing())
            lanes.push_back({.net = net, .x = tipOf(net).x});
        std::ranges::stable_sort(lanes, {}, &Piece::Vertex::x);
        auto [left, right] = extentOf(piece);
        left += shift;
        right += shift;
        double divide = (left + right) / 2;
        for (const Piece::Vertex& vertex : piece.vertices())
            if (vertex.box >= 0 && m_sequence.spineInto(vertex.box) >= 0) {
                divide = vertex.x + shift;
                break;
            }
        const auto firstOnRight = std::ranges::lower_bound(lanes, divide, {}, &Piece::Vertex::x);
        for (Piece::Vertex& lane : std::ranges::subrange(firstOnRight, lanes.end()))
            right = lane.x = std::max(lane.x, right + laneSpacing);
        for (Piece::Vertex& lane : std::ranges::subrange(lanes.begin(), firstOnRight) | std::views::reverse)
            left = lane.x = std::min(lane.x, left - laneSpacing);
        return lanes;
    }

    void extend(int net, Point point) {
        std::vector<Point>& trunk = m_placement.routes[net].trunk;
        if (trunk.size() >= 2 && trunk.back().x == point.x && trunk[trunk.size() - 2].x == point.x)
            trunk.back() = point;
        else
            trunk.push_back(point);
    }

    /// Each wire arrives as nearly straight as the box's width and the order of its arguments allow.
    std::vector<double> inletsFor(int index, std::span<const Sequence::Link> wires) const {
        const Rect& box = m_placement.boxes[index];
        const auto inletOf = [&](const Sequence::Link& wire) {
            return m_flow.nets[wire.net].readers[wire.reader].inlet;
        };
        if (wires.size() == 1 ||
            std::ranges::all_of(wires, [&](const Sequence::Link& wire) { return inletOf(wire).has_value(); }))
            return {std::from_range, wires | std::views::transform([&](const Sequence::Link& wire) {
                                         return axisOf(index) + inletOf(wire).value_or(0);
                                     })};
        const double first = box.x + std::min(inletMargin, box.width / 5);
        const double last = box.right() - std::min(inletMargin, box.width / 5);
        const double spacing = std::min(inletSpacing, (last - first) / static_cast<double>(wires.size()));
        std::vector<double> xs;
        for (const Sequence::Link& wire : wires) {
            // A wire from afar aims for its side of the box, not for the corner.
            const double reach = std::max(box.width / 4, spacing * static_cast<double>(wires.size()) / 2);
            const double wanted = std::clamp(tipOf(wire.net).x, box.centre().x - reach, box.centre().x + reach);
            xs.push_back(std::max(wanted, xs.empty() ? first : xs.back() + spacing));
        }
        double limit = last;
        for (double& x : std::views::reverse(xs))
            limit = (x = std::min(x, limit)) - spacing;
        return xs;
    }

    /// A box's wired nets with their offsets dealt out again, in the order of where they go next.
    std::vector<std::pair<int, double>> freeOutletsOf(int box, std::span<const Piece::Vertex> below) const {
        std::vector<int> nets(std::from_range, m_sequence.netsFrom(box));
        std::erase_if(nets, [&](int net) { return m_sequence.reachOf(net) == m_sequence.placeOf(box); });
        const std::vector<double> offsets(
            std::from_range, nets | std::views::transform([&](int net) { return m_flow.nets[net].offset; }));
        if (nets.size() > 1) {
            std::unordered_map<int, double> next;
            for (const Piece::Vertex& vertex : below)
                for (const Sequence::Link& wire :
                     vertex.box < 0 ? std::vector{Sequence::Link{vertex.net}} : wiresInto(vertex.box))
                    next.emplace(wire.net, vertex.x);
            std::ranges::stable_sort(nets, {}, [&](int net) { return next[net]; });
        }
        return {std::from_range, std::views::zip(nets, offsets)};
    }

    void addRank(std::span<const Piece::Vertex> rank, std::span<const Piece::Vertex> below) {
        std::vector<Route::Branch*> arrivals;
        double height = 0;
        double travel = 0;
        for (const Piece::Vertex& vertex : rank) {
            if (vertex.box < 0) {
                travel = std::max(travel, std::abs(vertex.x - tipOf(vertex.net).x));
                continue;
            }
            const Flow::Box& size = m_flow.boxes[vertex.box];
            m_placement.boxes[vertex.box] = {vertex.x + size.shift - size.width / 2, 0, size.width, size.height};
            height = std::max(height, size.height + size.tail);
            std::vector<Sequence::Link> wires = wiresInto(vertex.box);
            if (!size.ordered)
                std::ranges::stable_sort(wires, {}, [&](const Sequence::Link& wire) { return tipOf(wire.net).x; });
            for (const auto& [wire, x] : std::views::zip(wires, inletsFor(vertex.box, wires))) {
                Route::Branch& branch = m_placement.routes[wire.net].branches[wire.reader];
                branch = {{tipOf(wire.net).x, m_floor}, {x, 0}};
                travel = std::max(travel, std::abs(x - branch.start.x));
                arrivals.push_back(&branch);
            }
        }

        const double top = m_floor + gapFor(travel);
        m_floor = top + height;
        for (Route::Branch* branch : arrivals)
            branch->end.y = top;
        for (const Piece::Vertex& vertex : rank) {
            if (vertex.box < 0) {
                extend(vertex.net, {vertex.x, top});
                extend(vertex.net, {vertex.x, m_floor});
                continue;
            }
            m_placement.boxes[vertex.box].y = top;
            const auto start = [&](int net, double offset) {
                m_placement.routes[net].trunk = {{vertex.x + offset, m_placement.boxes[vertex.box].bottom()},
                                                 {vertex.x + offset, m_floor}};
            };
            for (const int net : m_sequence.netsFrom(vertex.box))
                start(net, m_flow.nets[net].offset);
            if (!m_flow.boxes[vertex.box].ordered)
                for (const auto& [net, offset] : freeOutletsOf(vertex.box, below))
                    start(net, offset);
        }
    }

    const Flow& m_flow;
    const Sequence& m_sequence;
    Placement m_placement;
    /// Where the last rank's labels end, and its wires may begin to bend.
    double m_floor = 0;
    bool m_continuesDrawing = false;
};

} // namespace

double gapFor(double travel) {
    return std::round(std::min(largestGap, smallestGap + 1.5 * std::sqrt(travel) + travel / 40));
}

Placement stack(const Flow& flow, const Sequence& sequence, std::span<const Piece> pieces) {
    Stacker stacker(flow, sequence);
    for (const Piece& piece : pieces)
        stacker.add(piece);
    return stacker.finish();
}

} // namespace netwright

#include "core/layout/stack.h"

#include "core/layout/metrics.h"

#include <cmath>
#include <ranges>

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
        for (const Flow::Net& net : flow.nets)
            m_placement.routes.push_back({.branches = std::vector<Route::Branch>(net.readers.size())});
    }

    void add(const Piece& piece) {
        const double shift = alignment(piece);
        std::vector<std::vector<Piece::Vertex>> ranks(piece.rankCount());
        for (Piece::Vertex vertex : piece.vertices()) {
            vertex.x += shift;
            ranks[vertex.rank].push_back(vertex);
        }
        const std::vector<Piece::Vertex> lanes = lanesBeside(piece, shift);
        ranks.front().append_range(lanes);
        for (const std::vector<Piece::Vertex>& rank : ranks)
            addRank(rank);
        for (const Piece::Vertex& lane : lanes)
            extend(lane.net, {lane.x, m_floor});
    }

    Placement finish() {
        for (std::size_t net = 0; net < m_flow.nets.size(); ++net) {
            Route& route = m_placement.routes[net];
            double lowestBranch = route.trunk.front().y;
            for (auto&& [reader, branch] : std::views::zip(m_flow.nets[net].readers, route.branches)) {
                branch.upward = m_sequence.placeOf(reader.box) <= m_sequence.placeOf(m_flow.nets[net].source);
                if (const Rect& box = m_placement.boxes[reader.box]; branch.upward || reader.tagged) {
                    branch.start = route.trunk.front();
                    branch.end = {branch.upward ? box.right() - inletMargin : box.centre().x, box.y};
                }
                lowestBranch = std::max(lowestBranch, branch.start.y);
            }
            std::erase_if(route.trunk, [&](Point point) { return point.y > lowestBranch; });
        }
        return std::move(m_placement);
    }

private:
    Point tipOf(int net) const { return m_placement.routes[net].trunk.back(); }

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
            const double half = vertex.box < 0 ? 0 : m_flow.boxes[vertex.box].clearance / 2;
            left = std::min(left, vertex.x - half);
            right = std::max(right, vertex.x + half);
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
    std::vector<double> inletsFor(const Rect& box, std::span<const Sequence::Link> wires) const {
        if (wires.size() == 1)
            return {box.centre().x};
        const double first = box.x + inletMargin;
        const double last = box.right() - inletMargin;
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

    void addRank(std::span<const Piece::Vertex> rank) {
        std::vector<Route::Branch*> arrivals;
        double height = 0;
        double travel = 0;
        for (const Piece::Vertex& vertex : rank) {
            if (vertex.box < 0) {
                travel = std::max(travel, std::abs(vertex.x - tipOf(vertex.net).x));
                continue;
            }
            const Flow::Box& size = m_flow.boxes[vertex.box];
            const Rect& box = m_placement.boxes[vertex.box] = {vertex.x - size.width / 2, 0, size.width, size.height};
            height = std::max(height, size.height);
            const std::vector<Sequence::Link> wires = wiresInto(vertex.box);
            for (const auto& [wire, x] : std::views::zip(wires, inletsFor(box, wires))) {
                Route::Branch& branch = m_placement.routes[wire.net].branches[wire.reader];
                branch = {{tipOf(wire.net).x, m_floor}, {x, 0}};
                travel = std::max(travel, std::abs(x - branch.start.x));
                arrivals.push_back(&branch);
            }
        }

        // The farther wires travel sideways, the more room they need to do it in a readable curve.
        const double top =
            m_floor + std::round(std::min(largestGap, smallestGap + 1.5 * std::sqrt(travel) + travel / 40));
        m_floor = top + height + metrics::labelHeight;
        for (Route::Branch* branch : arrivals)
            branch->end.y = top;
        for (const Piece::Vertex& vertex : rank) {
            if (vertex.box < 0) {
                extend(vertex.net, {vertex.x, top});
                extend(vertex.net, {vertex.x, m_floor});
                continue;
            }
            m_placement.boxes[vertex.box].y = top;
            for (const int net : m_sequence.netsFrom(vertex.box)) {
                const double x = vertex.x + m_flow.nets[net].offset;
                m_placement.routes[net].trunk = {{x, m_placement.boxes[vertex.box].bottom()}, {x, m_floor}};
            }
        }
    }

    const Flow& m_flow;
    const Sequence& m_sequence;
    Placement m_placement;
    /// Where the last rank's labels end, and its wires may begin to bend.
    double m_floor = 0;
};

} // namespace

Placement stack(const Flow& flow, const Sequence& sequence, std::span<const Piece> pieces) {
    Stacker stacker(flow, sequence);
    for (const Piece& piece : pieces)
        stacker.add(piece);
    return stacker.finish();
}

} // namespace netwright

#include "core/layout/untangle.h"

#include "core/analysis/walks.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <ranges>

namespace netwright {
namespace {

/// A link or an anchor, as seen from one of its ends.
struct Arm {
    int port = 0;
    /// The vertex at the other end and the port there, or -1 and the anchor's place.
    int other = -1;
    int otherPort = 0;
};

enum Side { Above, Below };
using Arms = std::vector<std::array<std::vector<Arm>, 2>>;

Arms armsOf(const Lattice& lattice) {
    Arms arms(lattice.vertices.size());
    for (const Lattice::Link& link : lattice.links) {
        arms[link.from][Below].push_back({link.outlet, link.to, link.inlet});
        arms[link.to][Above].push_back({link.inlet, link.from, link.outlet});
    }
    for (const Lattice::Anchor& entry : lattice.entries)
        arms[entry.vertex][Above].push_back({entry.port, -1, entry.place});
    for (const Lattice::Anchor& exit : lattice.exits)
        arms[exit.vertex][Below].push_back({exit.port, -1, exit.place});
    return arms;
}

/// Walks up from the results through the inputs in argument order, which leaves a tree with no crossing.
std::vector<int> firstGuess(const Lattice& lattice) {
    std::vector<Lattice::Link> links = lattice.links;
    std::ranges::stable_sort(links, {}, &Lattice::Link::inlet);
    std::vector<std::pair<int, int>> edges;
    edges.reserve(links.size());
    for (const Lattice::Link& link : links)
        edges.emplace_back(link.to, link.from);
    const Adjacency parents(lattice.vertices.size(), edges);
    const int count = static_cast<int>(lattice.vertices.size());
    std::vector<int> starts(std::from_range, std::views::iota(0, count));
    std::ranges::stable_sort(starts, std::greater(), [&](int vertex) { return lattice.vertices[vertex].rank; });
    return postOrder(count, starts, [&](int vertex) { return parents[vertex]; });
}

/// Global sifting: vertical strands of vertices stand in one row, and each in turn moves to its best place there.
class Sifter {
public:
    /// `line` has all vertices, with those of each rank from left to right. With `wholeWires`, a wire stays one strand
    /// past its branches.
    Sifter(const Lattice& lattice, const Arms& arms, std::span<const int> line, bool wholeWires)
        : m_lattice(lattice), m_arms(arms), m_strandOf(line.size(), -1) {
        std::vector<int> next(line.size(), -1);
        std::vector<int> previous(line.size(), -1);
        for (const Lattice::Link& link : lattice.links)
            if ((arms[link.from][Below].size() == 1 && arms[link.to][Above].size() == 1) ||
                (wholeWires && lattice.vertices[link.from].left == 0 && lattice.vertices[link.to].left == 0)) {
                next[link.from] = link.to;
                previous[link.to] = link.from;
            }
        for (int vertex : line) {
            if (m_strandOf[vertex] >= 0)
                continue;
            while (previous[vertex] >= 0)
                vertex = previous[vertex];
            Strand& strand = m_strands.emplace_back(lattice.vertices[vertex].rank);
            for (; vertex >= 0; vertex = next[vertex]) {
                strand.vertices.push_back(vertex);
                m_strandOf[vertex] = static_cast<int>(m_row.size());
            }
            strand.end = strand.top + static_cast<int>(strand.vertices.size());
            m_row.push_back(static_cast<int>(m_row.size()));
        }
        m_places = m_row;
    }

    /// The vertices rank by rank.
    std::vector<int> order() const {
        std::vector<int> vertices = line();
        std::ranges::stable_sort(vertices, {}, [&](int vertex) { return m_lattice.vertices[vertex].rank; });
        return vertices;
    }

    std::vector<int> line() const {
        std::vector<int> vertices;
        for (const int strand : m_row)
            vertices.append_range(m_strands[strand].vertices);
        return vertices;
    }

    /// After settling, each attempt throws a few neighbouring strands elsewhere, and is kept unless it ends worse.
    void improve(int attempts) {
        const std::vector<int> all = m_row;
        if (tangledStrands().empty())
            return;
        settle(all);
        std::minstd_rand random(m_row.size());
        for (; attempts > 0; --attempts) {
            const std::vector<int> tangled = tangledStrands();
            if (tangled.empty())
                return;
            const std::vector<int> row = m_row;
            const std::vector<int> places = m_places;
            const std::vector<int> near = around(tangled[random() % tangled.size()]);
            int change = 0;
            const int target = static_cast<int>(random() % m_row.size());
            for (const int strand : near | std::views::take(1 + random() % near.size()))
                change += move(strand, target);
            change += settle(near);
            if (change < 0)
                settle(all);
            if (change > 0) {
                m_row = row;
                m_places = places;
            }
        }
    }

private:
    struct Strand {
        int top = 0;
        int end = 0;
        std::vector<int> vertices;
    };

    std::pair<int, int> farEndOf(const Arm& arm) const {
        return {arm.other < 0 ? -1 : m_places[m_strandOf[arm.other]], arm.otherPort};
    }

    /// How many more crossings there are once two neighbours in the row have changed places.
    int costOfSwap(int left, int right) const {
        const Strand& a = m_strands[left];
        const Strand& b = m_strands[right];
        const auto swapsToo = [&](const Arm& arm) {
            return arm.other >= 0 && (m_strandOf[arm.other] == left || m_strandOf[arm.other] == right);
        };
        int change = 0;
        for (int rank = std::max(a.top, b.top); rank < std::min(a.end, b.end); ++rank)
            for (const Side side : {Above, Below})
                for (const Arm& one : m_arms[a.vertices[rank - a.top]][side])
                    for (const Arm& other : m_arms[b.vertices[rank - b.top]][side])
                        if (farEndOf(one) != farEndOf(other) &&
                            !(one.other != other.other && swapsToo(one) && swapsToo(other)))
                            change += farEndOf(one) < farEndOf(other) ? 1 : -1;
        return change;
    }

    /// Moves a strand along the row, and calls `passing` before it passes each strand that shares a rank with it.
    template <class Passing>
    void slide(int strand, int target, Passing passing) {
        const int step = target < m_places[strand] ? -1 : 1;
        const int top = m_strands[strand].top;
        const int end = m_strands[strand].end;
        for (int place = m_places[strand]; place != target; place += step) {
            const int other = m_row[place + step];
            if (m_strands[other].top < end && top < m_strands[other].end)
                passing(place + step, other, step);
            m_row[m_places[other] = place] = other;
            m_row[m_places[strand] = place + step] = strand;
        }
    }

    int move(int strand, int target) {
        int change = 0;
        slide(strand, target, [&](int, int other, int step) {
            change += step > 0 ? costOfSwap(strand, other) : costOfSwap(other, strand);
        });
        return change;
    }

    int sift(int strand) {
        const auto noMatter = [](int, int, int) {};
        const int start = m_places[strand];
        slide(strand, 0, noMatter);
        int change = 0;
        int atStart = 0;
        std::pair best{0, 0};
        slide(strand, static_cast<int>(m_row.size()) - 1, [&](int place, int other, int) {
            change += costOfSwap(strand, other);
            atStart = place <= start ? change : atStart;
            best = std::min(best, {change, place});
        });
        slide(strand, best.first < atStart ? best.second : start, noMatter);
        return best.first - atStart;
    }

    int settle(std::span<const int> strands) {
        constexpr int mostRounds = 6;
        int total = 0;
        for (int round = 0, before = 1; round < mostRounds && total < before; ++round) {
            before = total;
            for (const int strand : strands)
                total += sift(strand);
        }
        return total;
    }

    /// A strand and the nearest of those that links lead to from it.
    std::vector<int> around(int start) const {
        constexpr std::size_t most = 10;
        std::vector<int> near{start};
        for (std::size_t at = 0; at < near.size(); ++at)
            for (const int vertex : m_strands[near[at]].vertices)
                for (const Arm& arm : m_arms[vertex] | std::views::join)
                    if (near.size() < most && arm.other >= 0 && !std::ranges::contains(near, m_strandOf[arm.other]))
                        near.push_back(m_strandOf[arm.other]);
        return near;
    }

    /// The strands with an arm that crosses one further left.
    std::vector<int> tangledStrands() const {
        std::vector<int> tangled;
        constexpr std::pair leftmost{-2, 0};
        std::vector<std::array<std::pair<int, int>, 2>> reached(m_arms.size(), {leftmost, leftmost});
        for (const int strand : m_row)
            for (const int vertex : m_strands[strand].vertices)
                for (const Side side : {Above, Below}) {
                    std::pair<int, int>& farthest = reached[m_lattice.vertices[vertex].rank][side];
                    const std::pair before = farthest;
                    for (const Arm& arm : m_arms[vertex][side]) {
                        if (farEndOf(arm) < before)
                            tangled.push_back(strand);
                        farthest = std::max(farthest, farEndOf(arm));
                    }
                }
        return tangled;
    }

    const Lattice& m_lattice;
    const Arms& m_arms;
    std::vector<Strand> m_strands;
    std::vector<int> m_strandOf;
    /// The strands from left to right, and the place of each in that row.
    std::vector<int> m_row;
    std::vector<int> m_places;
};

} // namespace

std::vector<int> untangle(const Lattice& lattice, int attempts) {
    const Arms arms = armsOf(lattice);
    Sifter coarse(lattice, arms, firstGuess(lattice), true);
    coarse.improve(attempts);
    Sifter fine(lattice, arms, coarse.line(), false);
    fine.improve(attempts / 4);
    return fine.order();
}

} // namespace netwright

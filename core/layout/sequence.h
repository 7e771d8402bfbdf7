#pragma once

#include "core/analysis/walks.h"
#include "core/layout/flow.h"

#include <cstdint>

namespace netwright {

/// The boxes of a flow in one line, in which neighbours stay together. Pieces are stretches of this line.
class Sequence {
public:
    /// A net arriving at a box.
    struct Link {
        int net = 0;
        int reader = 0;
    };

    explicit Sequence(const Flow& flow);

    int size() const { return static_cast<int>(m_order.size()); }
    int boxAt(int place) const { return m_order[place]; }
    /// -1 for the outside.
    int placeOf(int box) const { return box == Flow::outside ? -1 : m_places[box]; }

    /// In argument order. Links that run upward, closing a cycle, are among them.
    std::span<const int> linksInto(int box) const { return m_linksInto[box]; }
    const Link& link(int index) const { return m_links[index]; }
    std::span<const int> netsFrom(int box) const { return m_netsFrom[box]; }

    /// The place of a net's last wired reader, or of its source if there is none below it. size() if it leaves.
    int reachOf(int net) const { return m_reach[net]; }
    /// The net by which the longest path enters a box, or -1. That path is drawn straight.
    int spineInto(int box) const { return m_spine[box]; }

    /// -1 or 1 for a net whose last reader is on that path and takes it before or after the path's own, else 0.
    int sideOf(int net) const { return m_sides[net]; }
    /// The first box of that path.
    int spineStart() const { return m_spineStart; }

    /// The best place in [first, last] for a piece to start at: where the fewest wires cross. Ties are broken by the
    /// structure nearby, not by distance from the start, so that repeated layers are cut alike.
    int bestCut(int first, int last) const;

private:
    void indexLinks(const Flow& flow);
    void arrange(const Flow& flow);
    void findSpine(const Flow& flow);
    void rateCuts(const Flow& flow);
    void findSides(const Flow& flow);

    std::vector<Link> m_links;
    Adjacency m_linksInto;
    Adjacency m_netsFrom;
    std::vector<int> m_order;
    std::vector<int> m_places;
    std::vector<int> m_reach;
    std::vector<int> m_spine;
    std::vector<int> m_sides;
    int m_spineStart = 0;
    std::vector<std::pair<int, std::uint64_t>> m_cutCosts;
};

} // namespace netwright

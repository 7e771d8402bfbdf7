#pragma once

#include "core/layout/lattice.h"
#include "core/layout/sequence.h"

#include <string>

namespace netwright {

/// The nets that run from one piece into the next, with numbers that sort them from left to right.
using Seam = std::vector<std::pair<int, int>>;

/// A stretch of the sequence, sorted into ranks. It is entered, arranged and placed, in that order.
class Piece {
public:
    /// A box, or a point at which a net passes a rank.
    struct Vertex {
        int rank = 0;
        int box = -1;
        int net = -1;
        double x = 0;
    };

    /// `entering` are the nets from above that have a wired reader at `first` or later.
    Piece(const Flow& flow, const Sequence& sequence, int first, int end, std::span<const int> entering);

    int first() const { return m_first; }
    int end() const { return m_end; }
    int rankCount() const { return m_rankCount; }
    /// The nets that run beside the whole piece, as nothing in it reads them.
    std::span<const int> passing() const { return m_passing; }

    /// How many vertices it will have, which decides how long Graphviz takes.
    std::size_t cost() const;

    /// Makes the lattice, which is the same for pieces of the same structure and sizes.
    void enter(const Seam& above);
    const Lattice& lattice() const { return m_lattice; }
    /// Takes the order of the lattice's vertices, and turns the seam above into the one below.
    void arrange(std::span<const int> order, Seam& seam);
    /// Whether a sketch is as good as dot's answer.
    bool isPlain() const { return m_end - m_first == 1 || std::ssize(m_vertices) == m_rankCount; }
    /// Takes the x of each vertex. Without usable ones, it is sketched.
    void place(std::span<const int> xs);
    /// The boxes first, in the order of the sequence.
    std::span<const Vertex> vertices() const { return m_vertices; }

private:
    struct Span {
        int net;
        /// The ranks that the net passes without a box, the last excluded.
        int fromRank;
        int toRank;
        /// Added to a rank, it gives the vertex there.
        int vertexBase = 0;
    };

    bool holds(int box) const { return m_sequence->placeOf(box) >= m_first && m_sequence->placeOf(box) < m_end; }
    int indexOf(int box) const { return m_sequence->placeOf(box) - m_first; }
    void assignRanks();
    /// How many ranks each box can move down before a wire into it gets longer.
    std::vector<int> findSlack() const;
    void findSpans(std::span<const int> entering);
    void addTrunk(Span& span);
    int outletOf(int net) const;
    /// The vertex on the last rank through which a net leaves the piece, or -1.
    int exitOf(const Span& span) const;
    void addExits();

    const Flow* m_flow;
    const Sequence* m_sequence;
    int m_first;
    int m_end;
    int m_rankCount = 0;
    std::vector<Vertex> m_vertices;
    std::vector<Span> m_spans;
    std::vector<int> m_passing;
    Lattice m_lattice;
    std::vector<int> m_order;
};

} // namespace netwright

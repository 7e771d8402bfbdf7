#pragma once

#include "core/layout/sequence.h"

#include <string>

namespace netwright {

/// Between wires that run side by side.
constexpr double laneSpacing = 14;

/// A stretch of the sequence, sorted into ranks. Graphviz decides the order and the x of what stands on each rank.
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

    /// The question for Graphviz. Pieces of the same structure and sizes ask the same.
    std::string request();
    /// Takes the x of each vertex of the request.
    void accept(std::span<const int> xs);
    /// Places the vertices of a piece of one box without Graphviz: the wires that pass it go to its right.
    void spreadOut();

    /// The boxes first, in the order of the sequence.
    std::span<const Vertex> vertices() const { return m_vertices; }

private:
    struct Span {
        int net;
        /// The ranks that the net passes without a box, the last excluded.
        int fromRank;
        int toRank;
    };

    bool holds(int box) const { return m_sequence->placeOf(box) >= m_first && m_sequence->placeOf(box) < m_end; }
    int indexOf(int box) const { return m_sequence->placeOf(box) - m_first; }
    void assignRanks();
    void findSpans(std::span<const int> entering);

    const Flow* m_flow;
    const Sequence* m_sequence;
    int m_first;
    int m_end;
    int m_rankCount = 0;
    std::vector<Vertex> m_vertices;
    std::vector<Span> m_spans;
    std::vector<int> m_passing;
};

} // namespace netwright

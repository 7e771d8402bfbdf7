#pragma once

#include <span>
#include <string>
#include <vector>

namespace netwright {

/// Between the vertices of a rank.
constexpr int laneSpacing = 14;

/// A piece of a drawing as bare vertices on ranks, with links that each join one rank to the next.
struct Lattice {
    struct Vertex {
        int rank = 0;
        /// How far it reaches from its x. Zero for a point at which a wire passes the rank.
        int left = 0;
        int right = 0;
    };
    struct Link {
        int from = 0;
        int to = 0;
        /// How much it matters that it is vertical.
        int weight = 0;
        /// These sort the links at their two ends from left to right. Equal ones may take any order.
        int outlet = 0;
        int inlet = 0;
        /// Where it arrives, from the x of `to`.
        int lean = 0;
    };
    /// A wire between a vertex and a fixed place above the first rank or below the last.
    struct Anchor {
        int vertex = 0;
        int port = 0;
        int place = 0;
    };

    /// The same for equal lattices, and for no others.
    std::string key() const;
    /// The question for answerWithDot. `order` has the vertices rank by rank, from left to right.
    std::string request(std::span<const int> order) const;
    /// Whether there is an x for each vertex, and they keep the order.
    bool isPlacedBy(std::span<const int> xs, std::span<const int> order) const;
    /// An x for each vertex without dot: at once, but with more bends.
    std::vector<int> sketch(std::span<const int> order) const;
    /// Dot aims each link at the middle of a vertex. This moves the first rank over the places where its links arrive.
    void alignFirstRank(std::span<int> xs, std::span<const int> order) const;

    std::vector<Vertex> vertices;
    std::vector<Link> links;
    std::vector<Anchor> entries;
    std::vector<Anchor> exits;
};

} // namespace netwright

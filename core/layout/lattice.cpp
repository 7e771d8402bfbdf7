#include "core/layout/lattice.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

template <class Item>
void appendBytes(std::string& key, const std::vector<Item>& items) {
    static_assert(std::has_unique_object_representations_v<Item>);
    key += std::to_string(items.size()) + ' ';
    key.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item));
}

/// Where a vertex would like to be, and how much.
struct Wish {
    double x = 0;
    double weight = 0;
};

/// The rising numbers that come closest to the wishes: neighbours in the wrong order share their mean.
std::vector<double> closestRising(std::span<const Wish> wishes) {
    std::vector<std::pair<Wish, std::size_t>> pools;
    for (Wish wish : wishes) {
        std::size_t count = 1;
        for (; !pools.empty() && pools.back().first.x > wish.x; pools.pop_back()) {
            const auto& [other, size] = pools.back();
            wish = {(wish.x * wish.weight + other.x * other.weight) / (wish.weight + other.weight),
                    wish.weight + other.weight};
            count += size;
        }
        pools.emplace_back(wish, count);
    }
    std::vector<double> rising;
    for (const auto& [wish, count] : pools)
        rising.insert(rising.end(), count, wish.x);
    return rising;
}

/// Puts the vertices of one rank as close to their wishes as their order lets them.
template <class WishOf>
void placeRank(const Lattice& lattice, std::span<const int> rank, std::span<int> xs, WishOf wishOf) {
    std::vector<int> offsets;
    std::vector<Wish> wishes;
    for (int edge = 0; const int vertex : rank) {
        offsets.push_back(edge + lattice.vertices[vertex].left);
        edge = offsets.back() + lattice.vertices[vertex].right + laneSpacing;
        wishes.push_back(wishOf(vertex));
        wishes.back().x -= offsets.back();
    }
    for (const auto& [vertex, offset, x] : std::views::zip(rank, offsets, closestRising(wishes)))
        xs[vertex] = offset + static_cast<int>(std::lround(x));
}

} // namespace

std::string Lattice::key() const {
    std::string bytes;
    appendBytes(bytes, vertices);
    appendBytes(bytes, links);
    appendBytes(bytes, entries);
    appendBytes(bytes, exits);
    return bytes;
}

std::string Lattice::request(std::span<const int> order) const {
    std::string words;
    const auto put = [&](auto... numbers) { ((words += std::to_string(numbers) + ' '), ...); };
    put(vertices.size(), links.size());
    for (int reach = 0; const int vertex : order)
        put(vertex, vertices[vertex].rank,
            std::exchange(reach, vertices[vertex].right) + laneSpacing + vertices[vertex].left);
    for (const Link& link : links)
        put(link.from, link.to, link.weight);
    return words;
}

bool Lattice::isPlacedBy(std::span<const int> xs, std::span<const int> order) const {
    const auto overlap = [&](int left, int right) {
        return vertices[left].rank == vertices[right].rank &&
               xs[right] - xs[left] <= vertices[left].right + vertices[right].left;
    };

    return xs.size() == vertices.size() && std::ranges::adjacent_find(order, overlap) == order.end();
}

std::vector<int> Lattice::sketch(std::span<const int> order) const {
    // Each vertex follows its heaviest link from above, as far as its neighbours let it.
    std::vector<const Link*> leader(vertices.size());
    for (const Link& link : links)
        if (!leader[link.to] || link.weight > leader[link.to]->weight)
            leader[link.to] = &link;

    std::vector<int> xs(vertices.size());
    const auto sameRank = [&](int a, int b) { return vertices[a].rank == vertices[b].rank; };
    for (const auto rank : order | std::views::chunk_by(sameRank))
        placeRank(*this, rank, xs, [&](int vertex) {
            const Link* link = leader[vertex];
            return link ? Wish{static_cast<double>(xs[link->from]), std::pow(link->weight, 4)} : Wish{0, 1e-3};
        });
    return xs;
}

void Lattice::alignFirstRank(std::span<int> xs, std::span<const int> order) const {
    if (!entries.empty() || std::ranges::all_of(links, [](const Link& link) { return link.lean == 0; }))
        return;
    std::vector<const Link*> leaning(vertices.size());
    for (const Link& link : links)
        leaning[link.from] = &link;
    placeRank(*this, order.first(std::ranges::count(vertices, 0, &Vertex::rank)), xs, [&](int vertex) {
        const Link* link = leaning[vertex];
        return link ? Wish{static_cast<double>(xs[link->to] + link->lean), std::pow(link->weight, 2)}
                    : Wish{static_cast<double>(xs[vertex]), 1};
    });
}

} // namespace netwright

#include "core/layout/lattice.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace netwright {
namespace {

template <class Item>
void appendBytes(std::string& key, const std::vector<Item>& items) {
    static_assert(std::has_unique_object_representations_v<Item>);
    key += std::to_string(items.size()) + ' ';
    for (const Item& item : items)
        key.append(reinterpret_cast<const char*>(&item), sizeof item);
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
    for (const int vertex : order)
        put(vertex, vertices[vertex].rank, vertices[vertex].width);
    for (const Link& link : links)
        put(link.from, link.to, link.weight);
    return words;
}

bool Lattice::isPlacedBy(std::span<const int> xs, std::span<const int> order) const {
    const auto overlap = [&](int left, int right) {
        return vertices[left].rank == vertices[right].rank &&
               xs[right] - xs[left] <= (vertices[left].width + vertices[right].width) / 2;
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
    for (const auto rank : order | std::views::chunk_by(sameRank)) {
        std::vector<int> offsets;
        std::vector<Wish> wishes;
        for (int edge = 0; const int vertex : rank) {
            offsets.push_back(edge + vertices[vertex].width / 2);
            edge += vertices[vertex].width + laneSpacing;
            const Link* link = leader[vertex];
            wishes.push_back({static_cast<double>((link ? xs[link->from] : 0) - offsets.back()),
                              link ? std::pow(link->weight, 4) : 1e-3});
        }
        for (const auto& [vertex, offset, x] : std::views::zip(rank, offsets, closestRising(wishes)))
            xs[vertex] = offset + static_cast<int>(std::lround(x));
    }
    return xs;
}

} // namespace netwright

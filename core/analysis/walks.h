#pragma once

#include <span>
#include <vector>

namespace netwright {

/// Lists of positions, one list per node, in one allocation.
class Adjacency {
public:
    Adjacency() = default;
    /// From (node, item) pairs. Each list keeps the order in which its pairs are given.
    Adjacency(std::size_t size, std::span<const std::pair<int, int>> pairs)
        : m_starts(size + 1), m_items(pairs.size()) {
        for (const auto& [owner, item] : pairs)
            ++m_starts[owner + 1];
        for (std::size_t owner = 0; owner < size; ++owner)
            m_starts[owner + 1] += m_starts[owner];
        std::vector<std::size_t> next = m_starts;
        for (const auto& [owner, item] : pairs)
            m_items[next[owner]++] = item;
    }

    std::span<const int> operator[](int position) const {
        return std::span(m_items).subspan(m_starts[position], m_starts[position + 1] - m_starts[position]);
    }

private:
    std::vector<std::size_t> m_starts;
    std::vector<int> m_items;
};

/// The nodes that `roots` reach through `next`, in the order in which a depth-first walk finishes them.
/// It keeps its own stack, because models are chains of 100,000 nodes.
template <class Roots, class Next, class Leave = void (*)(int)>
std::vector<int> postOrder(int size, const Roots& roots, Next next, Leave leave = [](int) {}) {
    std::vector<int> finished;
    std::vector<bool> seen(size);
    std::vector<std::pair<int, std::span<const int>>> stack;
    const auto enter = [&](int position) {
        if (!seen[position])
            stack.emplace_back(position, next(position));
        seen[position] = true;
    };
    for (const int root : roots) {
        enter(root);
        while (!stack.empty()) {
            auto& [position, rest] = stack.back();
            if (rest.empty()) {
                finished.push_back(position);
                leave(position);
                stack.pop_back();
            } else {
                const int following = rest.front();
                rest = rest.subspan(1);
                enter(following);
            }
        }
    }
    return finished;
}

} // namespace netwright

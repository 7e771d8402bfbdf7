#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace netwright {

struct Stretch {
    std::size_t start = 0;
    std::size_t length = 0;
    auto operator<=>(const Stretch&) const = default;
};

/// The stretches of a sequence that follow each other unchanged, in order and without overlaps. Where a repetition
/// could start at several places, it starts at the one with the lowest `cutCosts`.
std::vector<Stretch> findRepeats(std::span<const std::uint64_t> items, std::span<const int> cutCosts);

} // namespace netwright

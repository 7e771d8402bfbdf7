#include "core/analysis/groups/repeats.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

namespace netwright {
namespace {

constexpr std::size_t shortestPeriod = 5;
constexpr std::size_t mostPeriods = 32;

/// The commonest distances between one short run of items and the next like it.
std::vector<std::size_t> likelyPeriods(std::span<const std::uint64_t> items) {
    std::unordered_map<std::uint64_t, std::size_t> lastSeen;
    std::map<std::size_t, int> votes;
    for (std::size_t at = 0; at + shortestPeriod <= items.size(); ++at) {
        std::uint64_t hash = 0;
        for (const std::uint64_t item : items.subspan(at, shortestPeriod))
            hash = hash * 0x100000001b3 + item;
        std::size_t& last = lastSeen.try_emplace(hash, at).first->second;
        if (at - last >= shortestPeriod)
            ++votes[at - last];
        last = at;
    }
    std::vector<std::size_t> periods(std::from_range, votes | std::views::keys);
    std::ranges::stable_sort(periods, std::greater(), [&](std::size_t period) { return votes[period]; });
    periods.resize(std::min(periods.size(), mostPeriods));
    return periods;
}

struct Repetition {
    std::size_t start;
    std::size_t period;
    std::size_t count;
};

} // namespace

std::vector<Stretch> findRepeats(std::span<const std::uint64_t> items, std::span<const int> cutCosts) {
    std::vector<Repetition> found;
    for (const std::size_t period : likelyPeriods(items))
        for (std::size_t start = 0, end = 0; start + period < items.size(); start = ++end) {
            while (end + period < items.size() && items[end] == items[end + period])
                ++end;
            if (const std::size_t matched = end - start; matched >= period) {
                const auto phases = std::views::iota(start, start + matched % period + 1);
                found.push_back({std::ranges::min(phases, {}, [&](std::size_t at) { return cutCosts[at]; }), period,
                                 matched / period + 1});
            }
        }

    // The longest repetitions win, and the others keep the stretches that are still free.
    std::ranges::stable_sort(found, std::greater(), [](const Repetition& r) { return r.period * (r.count - 1); });
    std::vector<bool> taken(items.size());
    std::vector<Stretch> stretches;
    for (const auto& [first, period, count] : found)
        for (std::size_t start = first; start < first + period * count; start += period) {
            const auto places = std::views::iota(start, start + period);
            if (std::ranges::any_of(places, [&](std::size_t at) { return static_cast<bool>(taken[at]); }))
                continue;
            for (const std::size_t at : places)
                taken[at] = true;
            stretches.push_back({start, period});
        }
    std::ranges::sort(stretches);
    return stretches;
}

} // namespace netwright

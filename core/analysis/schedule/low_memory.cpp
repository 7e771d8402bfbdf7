#include "core/analysis/schedule/memory.h"
#include "core/analysis/schedule/orders.h"
#include "core/base/error.h"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

namespace netwright {
namespace {

using Mask = std::uint64_t;

constexpr std::size_t widestWindow = 64;
constexpr std::size_t searchReach = 20;
constexpr std::size_t mostStates = 4000;
constexpr std::int64_t searchBudget = 20'000'000;

/// Computes each value only when a result asks for it.
std::vector<int> onDemand(const Topology& topology, std::span<const int> valid) {
    std::vector<bool> feedsAnother(topology.size());
    for (const int position : valid)
        for (const int parent : topology.parents(position))
            feedsAnother[parent] = true;
    std::vector<int> results(valid.begin(), valid.end());
    std::erase_if(results, [&](int position) { return feedsAnother[position]; });
    return postOrder(topology.size(), results, [&](int position) { return topology.parents(position); });
}

/// Follows `guide`, but runs a node as soon as it is ready if it releases at least what it allocates.
std::vector<int> releasingEarly(const Topology& topology, const MemoryModel& memory, std::span<const int> guide) {
    std::vector<int> missing(topology.size(), -1);
    for (const int position : guide)
        missing[position] = static_cast<int>(topology.parents(position).size());
    MemoryModel::Run run(memory);
    std::vector<int> order;
    std::vector<int> candidates;
    const auto take = [&](int position) {
        order.push_back(position);
        missing[position] = -1;
        run.step(position);
        for (const int child : topology.children(position))
            if (missing[child] > 0 && --missing[child] == 0)
                candidates.push_back(child);
    };
    for (const int next : guide) {
        if (missing[next] == 0)
            take(next);
        while (!candidates.empty()) {
            const int position = candidates.back();
            candidates.pop_back();
            if (missing[position] == 0 && run.freedBy(position) >= memory.allocatedBy(position))
                take(position);
        }
    }
    return order;
}

/// Lowers the peak by reordering the stretch around it, again and again.
///
/// A node with no parents only allocates, so it is best run just before its first consumer. Such sources are left out
/// of the search, and counted with that reader.
class PeakSearch {
public:
    PeakSearch(const Topology& topology, const MemoryModel& memory, std::span<const int> start)
        : m_topology(topology), m_memory(memory), m_isSource(topology.size()) {
        for (const int position : start)
            m_isSource[position] = topology.parents(position).empty() && memory.allIsRead(position);
        std::ranges::remove_copy_if(start, std::back_inserter(m_order),
                                    [&](int position) { return static_cast<bool>(m_isSource[position]); });
        m_cuts = narrowCuts(topology, m_order);
    }

    LowMemoryOrder run(const std::stop_token& stop) {
        for (bool improved = !m_order.empty(); improved && m_work < searchBudget;) {
            stopIfAsked(stop);
            const auto [step, peak] = findPeak();
            const auto cut = std::ranges::upper_bound(m_cuts, step);
            const bool whole = *cut - cut[-1] <= widestWindow;
            const std::size_t first = whole ? cut[-1] : std::max(cut[-1], step - std::min(step, searchReach));
            m_complete = true;
            improved = lower(first, whole ? *cut : std::min(*cut, step + searchReach), peak);
            if (!improved && whole && m_complete)
                return {withSources(m_order), true};
        }
        std::vector<int> order = withSources(m_order);
        const bool unavoidable = m_memory.peakOf(order) <= m_memory.largestStep();
        return {std::move(order), unavoidable};
    }

private:
    struct State {
        std::int64_t live = 0;
        std::int64_t peak = 0;
        int last = -1;
    };
    /// Bytes, with the window's nodes that read them.
    using Share = std::pair<std::int64_t, Mask>;
    struct Member {
        Mask parents = 0;
        std::vector<Share> sources;
        std::vector<Share> releases;
    };

    std::vector<int> withSources(std::span<const int> order) const {
        std::vector<bool> pending = m_isSource;
        std::vector<int> all;
        for (const int position : order) {
            for (const int parent : m_topology.parents(position))
                if (pending[parent]) {
                    pending[parent] = false;
                    all.push_back(parent);
                }
            all.push_back(position);
        }
        return all;
    }

    std::pair<std::size_t, std::int64_t> findPeak() {
        MemoryModel::Run run(m_memory);
        std::size_t peakStep = 0;
        for (std::size_t step = 0; const int position : withSources(m_order)) {
            const std::int64_t before = run.peak();
            run.step(position);
            peakStep = run.peak() > before ? step : peakStep;
            step += m_isSource[position] ? 0 : 1;
        }
        m_work += 3 * std::ssize(m_order);
        return {peakStep, run.peak()};
    }

    std::vector<Member> membersOf(std::span<const int> window, const MemoryModel::Run& before,
                                  const std::vector<int>& done) const {
        std::map<int, Mask> readersOfNode;
        std::map<int, Mask> readersOfValue;
        for (std::size_t at = 0; at < window.size(); ++at) {
            for (const int parent : m_topology.parents(window[at]))
                readersOfNode[parent] |= Mask{1} << at;
            for (const int slot : m_memory.readsOf(window[at]))
                readersOfValue[slot] |= Mask{1} << at;
        }
        for (const int position : done)
            readersOfNode.erase(position);
        std::vector<Member> members;
        for (const int position : window) {
            Member& member = members.emplace_back();
            for (const int parent : m_topology.parents(position)) {
                if (const auto at = std::ranges::find(window, parent); at != window.end())
                    member.parents |= Mask{1} << (at - window.begin());
                else if (readersOfNode.contains(parent))
                    member.sources.emplace_back(m_memory.allocatedBy(parent), readersOfNode[parent]);
            }
            for (const int slot : m_memory.readsOf(position))
                if (std::popcount(readersOfValue[slot]) == before.readersLeft(slot))
                    member.releases.emplace_back(m_memory.bytesOf(slot), readersOfValue[slot]);
        }
        return members;
    }

    /// Dynamic programming over the sets of finished nodes, keeping only those that stay below `peak`.
    bool lower(std::size_t first, std::size_t end, std::int64_t peak) {
        const std::span<int> window = std::span(m_order).subspan(first, end - first);
        const std::vector<int> done = withSources(std::span(m_order).first(first));
        MemoryModel::Run before(m_memory);
        for (const int position : done)
            before.step(position);
        const std::vector<Member> members = membersOf(window, before, done);

        std::vector<std::map<Mask, State>> layers(window.size() + 1);
        layers[0][0] = {before.live()};
        for (std::size_t size = 0; size < window.size(); ++size) {
            for (const auto& [finished, state] : layers[size])
                for (std::size_t at = 0; at < window.size(); ++at) {
                    const Mask with = finished | Mask{1} << at;
                    if (with == finished || (members[at].parents & ~finished) != 0)
                        continue;
                    State next{state.live + m_memory.allocatedBy(window[at]), 0, static_cast<int>(at)};
                    for (const auto& [bytes, readers] : members[at].sources)
                        next.live += (readers & finished) == 0 ? bytes : 0;
                    next.peak = std::max(state.peak, next.live);
                    next.live -= m_memory.unreadBy(window[at]);
                    for (const auto& [bytes, readers] : members[at].releases)
                        next.live -= (readers & ~with) == 0 ? bytes : 0;
                    if (m_work += 10; next.peak >= peak)
                        continue;
                    State& kept = layers[size + 1].try_emplace(with, next).first->second;
                    kept = next.peak < kept.peak ? next : kept;
                }
            thin(layers[size + 1]);
        }
        if (layers.back().empty())
            return false;
        const std::vector<int> old(std::from_range, window);
        for (Mask finished = layers.back().begin()->first; finished != 0;) {
            const int last = layers[std::popcount(finished)].at(finished).last;
            finished &= ~(Mask{1} << last);
            window[std::popcount(finished)] = old[last];
        }
        return true;
    }

    /// Past the limit, the states with the most memory in use are given up, and with them the proof.
    void thin(std::map<Mask, State>& states) {
        if (states.size() <= mostStates)
            return;
        m_complete = false;
        std::vector<std::pair<std::int64_t, Mask>> ranked;
        for (const auto& [finished, state] : states)
            ranked.emplace_back(state.live, finished);
        std::ranges::sort(ranked);
        for (const auto& [live, finished] : ranked | std::views::drop(mostStates / 2))
            states.erase(finished);
    }

    const Topology& m_topology;
    const MemoryModel& m_memory;
    std::vector<bool> m_isSource;
    std::vector<int> m_order;
    std::vector<std::size_t> m_cuts;
    std::int64_t m_work = 0;
    bool m_complete = true;
};

} // namespace

LowMemoryOrder searchLowMemory(const Topology& topology, const MemoryModel& memory, std::vector<std::vector<int>> known,
                               const std::stop_token& stop) {
    known.push_back(onDemand(topology, known.front()));
    for (std::size_t guide = 0, guides = known.size(); guide < guides; ++guide) {
        stopIfAsked(stop);
        known.push_back(releasingEarly(topology, memory, known[guide]));
    }
    return PeakSearch(topology, memory,
                      *std::ranges::min_element(known, {},
                                                [&](const std::vector<int>& order) { return memory.peakOf(order); }))
        .run(stop);
}

} // namespace netwright

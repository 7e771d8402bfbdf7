#include "core/analysis/overview/precedent.h"

#include <climits>
#include <ranges>

namespace netwright {
namespace {

void collectStarts(const Blocks& blocks, std::vector<int>& starts) {
    for (const Block& block : blocks) {
        if (!block.shownParts.empty())
            collectStarts(block.shownParts, starts);
        else
            starts.append_range(block.isRun() ? block.repeats : std::vector{block.begin});
    }
}

/// Gives remembered blocks the steps that lie at their places now.
class Refiller {
public:
    Refiller(std::span<const int> starts, std::span<const int> sortedPlaces)
        : m_starts(starts), m_places(sortedPlaces) {}

    Blocks refill(const Blocks& remembered) const {
        Blocks blocks;
        for (const Block& old : remembered) {
            Block block{firstAt(placeAt(old.begin)), firstAt(placeAt(old.end) - 1), old.kind};
            block.number = old.number;
            for (const int start : old.repeats)
                if (const int place = placeAt(start); firstAt(place) < firstAt(place + 1))
                    block.repeats.push_back(block.repeats.empty() ? block.begin : firstAt(place));
            if (block.repeats.size() < 2)
                block.repeats.clear();
            block.shownParts = refill(old.shownParts);
            if (!block.shownParts.empty())
                block.end = block.shownParts.back().end;
            const Block added{.begin = block.end, .end = firstAt(placeAt(old.end)), .number = -1 - old.number};
            for (const Block& one : {block, added})
                if (one.size() > 0)
                    blocks.push_back(one);
        }
        return blocks;
    }

    int firstAt(int place) const {
        return static_cast<int>(std::ranges::lower_bound(m_places, place) - m_places.begin());
    }

private:
    int placeAt(int oldStep) const {
        return 2 * static_cast<int>(std::ranges::lower_bound(m_starts, oldStep) - m_starts.begin());
    }

    std::span<const int> m_starts;
    std::span<const int> m_places;
};

} // namespace

Precedent::Precedent(const Dataflow& flow, Blocks blocks) : m_blocks(std::move(blocks)), m_steps(flow.size()) {
    collectStarts(m_blocks, m_starts);
    for (const int start : m_starts)
        m_sections.push_back(flow[start].section);
    for (int step = 0; step < flow.size(); ++step) {
        const auto place = static_cast<int>(std::ranges::upper_bound(m_starts, step) - m_starts.begin());
        for (const NodeId node : flow.nodesOf(step, step + 1)) {
            m_placeOfNode.resize(std::max<std::size_t>(m_placeOfNode.size(), node.index + 1), -1);
            m_placeOfNode[node.index] = 2 * std::max(place - 1, 0);
        }
    }
}

Precedent Precedent::translated(const std::function<NodeId(NodeId)>& partnerOf) const {
    Precedent other = *this;
    other.m_placeOfNode.clear();
    for (NodeId node{0}; node.index < m_placeOfNode.size(); ++node.index)
        if (const NodeId partner = placeOf(node) < 0 ? NodeId{} : partnerOf(node)) {
            other.m_placeOfNode.resize(std::max<std::size_t>(other.m_placeOfNode.size(), partner.index + 1), -1);
            other.m_placeOfNode[partner.index] = placeOf(node);
        }
    return other;
}

bool Precedent::suits(const Dataflow& flow) const {
    // A small graph may double by a few edits, and is still the same to its user.
    constexpr int fewNewSteps = 12;
    const auto known = std::ranges::count_if(flow.steps(0, flow.size()),
                                             [this](const Dataflow::Step& step) { return placeOf(step.node) >= 0; });
    return known * 2 >= m_steps && flow.size() - known <= std::max(fewNewSteps, flow.size() / 3);
}

std::vector<int> Precedent::placesOf(const Dataflow& flow) const {
    std::vector<int> nextKnown(flow.size(), INT_MAX);
    for (int step = flow.size() - 1; step >= 0; --step) {
        if (const int place = placeOf(flow[step].node); place >= 0)
            nextKnown[step] = place;
        else
            for (const int child : flow.children(step))
                nextKnown[step] = std::min(nextKnown[step], nextKnown[child]);
    }
    std::vector<int> places;
    const int last = 2 * static_cast<int>(m_starts.size()) - 1;
    for (int step = 0; step < flow.size(); ++step) {
        int above = -1;
        for (const int parent : flow.parents(step))
            above = std::max(above, places[parent]);
        int place = placeOf(flow[step].node);
        if (place < 0 && flow.parents(step).empty())
            place = nextKnown[step] == INT_MAX                        ? last
                    : flow[step].operands > 0 && nextKnown[step] == 0 ? -1
                                                                      : nextKnown[step];
        else if (place < 0)
            place = nextKnown[step] <= above ? above : above | 1;
        places.push_back(std::max(place, above));
    }
    return places;
}

Blocks Precedent::apply(Dataflow& flow) const {
    std::vector<int> places = placesOf(flow);
    for (int step = 0; step < flow.size(); ++step)
        flow[step].section = m_sections[std::max(places[step], 0) / 2];
    flow.sortBy(places);
    std::ranges::sort(places);
    const Refiller refiller(m_starts, places);
    Blocks blocks = refiller.refill(m_blocks);
    if (const int first = refiller.firstAt(0); first > 0)
        blocks.insert(blocks.begin(), {.end = first, .number = INT_MIN});
    return blocks;
}

} // namespace netwright

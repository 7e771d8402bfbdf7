#include "core/analysis/overview/fitting.h"

#include "core/analysis/overview/census.h"
#include "core/analysis/overview/division.h"
#include "core/analysis/overview/runs.h"

#include <ranges>

namespace netwright {
namespace {

constexpr int heightOfAFrame = 90;
constexpr std::size_t fewestBlocks = 4;
constexpr int mostAbreast = 3;
constexpr std::size_t mostHeads = 5;
/// Merging the best pair takes a pass over all, so more blocks than this are first merged evenly.
constexpr std::size_t mostToMergeWithCare = 400;

class Fitter {
public:
    Fitter(const Dataflow& flow, int room, bool isTop) : m_flow(flow), m_room(room), m_isTop(isTop) {}

    Blocks fit(int begin, int end) {
        if (end - begin == 1)
            return {{begin, end, recognise(Census(m_flow, begin, end))}};
        m_bulk = bulkOf(m_flow, {begin, end});
        m_blocks = gatherRuns(m_flow, divide(m_flow, begin, end));
        while (dissolveOne()) {
        }
        mergeEvenly();
        while (m_blocks.size() > 2) {
            const std::vector<bool> crowded = markCrowded(m_blocks);
            if (heightOf(m_blocks) <= m_room && !std::ranges::contains(crowded, true))
                break;
            mergeBestPair(crowded);
        }
        return std::move(m_blocks);
    }

private:
    int heightOf(const Blocks& blocks) const {
        int height = 0;
        for (const Block& block : blocks)
            height += block.size() == 1 && !isLayer(m_flow[block.begin].operation) ? heightOfANode : heightOfABlock;
        return height;
    }

    /// The blocks of each rank that has too many side by side.
    std::vector<bool> markCrowded(const Blocks& blocks) const {
        std::vector<int> ranks(blocks.size());
        std::map<int, int> widths;
        for (std::size_t index = 0; index < blocks.size(); ++index) {
            const Block& block = blocks[index];
            for (int step = block.begin; step < block.end; ++step)
                for (const int parent : m_flow.parents(step))
                    if (parent < block.begin && parent >= blocks.front().begin) {
                        const auto above =
                            std::ranges::upper_bound(blocks, parent, {}, &Block::begin) - blocks.begin() - 1;
                        ranks[index] = std::max(ranks[index], ranks[above] + 1);
                    }
            ++widths[ranks[index]];
        }
        return {std::from_range, ranks | std::views::transform([&](int rank) { return widths[rank] > mostAbreast; })};
    }

    Blocks withDissolved(std::size_t index) const {
        Blocks blocks(m_blocks.begin(), m_blocks.begin() + static_cast<std::ptrdiff_t>(index));
        blocks.append_range(divide(m_flow, m_blocks[index].begin, m_blocks[index].end));
        blocks.append_range(std::span(m_blocks).subspan(index + 1));
        return gatherRuns(m_flow, blocks);
    }

    /// A module such as `encoder` or `layer1` says less than the blocks in it. Returns whether it found one.
    bool dissolveOne() {
        std::vector<std::pair<int, std::size_t>> candidates;
        for (std::size_t index = 0; index < m_blocks.size(); ++index)
            if (const Block& block = m_blocks[index];
                !block.isRun() && block.size() > 1 && !m_tried.contains({block.begin, block.end}))
                candidates.emplace_back(bulkOf(m_flow, block), index);
        std::ranges::sort(candidates, std::greater());
        for (const auto [bulk, index] : candidates) {
            const Block& block = m_blocks[index];
            m_tried.emplace(block.begin, block.end);
            const Census census(m_flow, block);
            const bool isMixed = census.layers.size() > 1 || (census[Operation::Call] > 0 && !census.layers.empty());
            const bool isNeeded = block.kind == BlockKind::Unknown && bulk * 4 > m_bulk && census.layers.size() > 8;
            const bool mayYield = (bulk * 2 > m_bulk && block.size() > 3) || (m_isTop && census.layers.size() <= 1);
            const bool isTooFew = m_blocks.size() < fewestBlocks && mayYield;
            if (!isTooFew && (block.kind != BlockKind::Unknown || !isMixed || m_blocks.size() > mostToMergeWithCare))
                continue;
            Blocks finer = withDissolved(index);
            const bool fits = heightOf(finer) <= std::max(m_room, heightOf(m_blocks)) &&
                              !std::ranges::contains(markCrowded(finer), true);
            if (isNeeded || isTooFew || fits) {
                m_blocks = std::move(finer);
                return true;
            }
        }
        return false;
    }

    void mergeEvenly() {
        if (m_blocks.size() <= mostToMergeWithCare)
            return;
        const auto each = static_cast<std::ptrdiff_t>(m_blocks.size() / mostToMergeWithCare + 1);
        Blocks merged;
        for (const auto some : m_blocks | std::views::chunk(each))
            merged.push_back({some.front().begin, some.back().end});
        m_blocks = std::move(merged);
    }

    static bool areOfAKind(const Block& first, const Block& second) {
        return first.kind == second.kind && first.kind != BlockKind::Unknown;
    }

    bool endAlike(const Block& first, const Block& second) const {
        const auto lastLayerOf = [this](const Block& block) {
            const auto rest =
                std::ranges::find_last_if(m_flow.steps(block.begin, block.end), isLayer, &Dataflow::Step::operation);
            return rest.empty() ? std::nullopt : std::optional(rest.front().likeness);
        };
        return lastLayerOf(first) && lastLayerOf(first) == lastLayerOf(second);
    }

    /// How much the figure loses if two neighbours become one.
    double lossFrom(const Block& first, const Block& second) {
        const auto bulk = [this](const Block& block) {
            const auto [known, isNew] = m_bulks.try_emplace({block.begin, block.end});
            if (isNew)
                known->second = bulkOf(m_flow, block);
            return known->second;
        };
        const int smaller = std::min(bulk(first), bulk(second));
        const int larger = std::max(bulk(first), bulk(second));
        double loss = smaller + larger / 4.0;
        if (areOfAKind(first, second) || endAlike(first, second))
            loss /= 4;
        else if (first.isRun() || second.isRun() || first.kind != second.kind)
            loss *= 3;
        // A change of resolution is where papers start a new stage.
        if (m_flow[first.end - 1].level != m_flow[second.end - 1].level)
            loss *= 2;
        return loss * m_flow[second.begin].cutCost;
    }

    void mergeBestPair(const std::vector<bool>& crowded) {
        const std::size_t best = std::ranges::min(std::views::iota(1UZ, m_blocks.size()), {}, [&](std::size_t at) {
            return std::pair(!crowded[at], lossFrom(m_blocks[at - 1], m_blocks[at]));
        });
        Block& first = m_blocks[best - 1];
        const Block& second = m_blocks[best];
        first = areOfAKind(first, second) ? runOf(first, second) : Block{first.begin, second.end};
        m_blocks.erase(m_blocks.begin() + static_cast<std::ptrdiff_t>(best));
    }

    const Dataflow& m_flow;
    int m_room;
    bool m_isTop;
    int m_bulk = 0;
    Blocks m_blocks;
    std::set<std::pair<int, int>> m_tried;
    std::map<std::pair<int, int>, int> m_bulks;
};

/// The stretches of one section, and in a head of one level.
Blocks sectionsOf(const Dataflow& flow) {
    Blocks sections;
    for (int step = 0; step < flow.size(); ++step) {
        const Dataflow::Step* start = sections.empty() ? nullptr : &flow[sections.back().begin];
        if (!start || start->section != flow[step].section ||
            (start->section == Section::Head && start->level < flow[step].level))
            sections.push_back({step});
        sections.back().end = step + 1;
    }
    return sections;
}

/// On the way down a block ends with each skip connection, and on the way up one starts with each upsampling.
Blocks levelsOfHourglass(const Dataflow& flow) {
    const auto decodes = [&](int step) { return flow[step].section == Section::Decoder; };
    Blocks levels;
    for (int step = 0; step < flow.size(); ++step) {
        const BlockKind kind = decodes(step) ? BlockKind::DecoderLevel : BlockKind::EncoderLevel;
        const bool movesOn = step > 0 && (decodes(step) ? flow[step].halvings < 0
                                                        : std::ranges::any_of(flow.children(step - 1), decodes));
        if (levels.empty() || levels.back().kind != kind || (movesOn && !Census(flow, levels.back()).layers.empty()))
            levels.push_back({step, step, kind});
        levels.back().end = step + 1;
    }
    const auto firstDecoder = std::ranges::find(levels, BlockKind::DecoderLevel, &Block::kind);
    if (firstDecoder != levels.begin())
        std::prev(firstDecoder)->kind = BlockKind::BottomLevel;
    return levels;
}

BlockKind kindOfSection(Section section) {
    switch (section) {
    case Section::Positions: return BlockKind::Positions;
    case Section::Mask: return BlockKind::Mask;
    case Section::Neck: return BlockKind::Neck;
    case Section::Head: return BlockKind::Head;
    case Section::Ending: return BlockKind::Ending;
    default: return BlockKind::Backbone;
    }
}

} // namespace

Blocks fitBlocks(const Dataflow& flow, int begin, int end, int room) {
    return Fitter(flow, room, false).fit(begin, end);
}

Blocks fitSections(const Dataflow& flow, int room) {
    if (flow[flow.size() - 1].section == Section::Decoder)
        return levelsOfHourglass(flow);
    Blocks sections = sectionsOf(flow);
    std::set<BlockKind> below;
    for (Block& section : sections) {
        section.kind = kindOfSection(flow[section.begin].section);
        if (section.kind > BlockKind::Backbone)
            below.insert(section.kind);
    }
    const auto trunk = std::ranges::find(sections, BlockKind::Backbone, &Block::kind);
    if (trunk == sections.end() || sections.size() > mostHeads + 3)
        return fitBlocks(flow, 0, flow.size(), room);
    if (!below.empty()) {
        const int left = room - heightOfAFrame - heightOfABlock * static_cast<int>(below.size());
        trunk->shownParts = fitBlocks(flow, trunk->begin, trunk->end, left);
        return sections;
    }
    Blocks blocks = Fitter(flow, room, true).fit(trunk->begin, trunk->end);
    blocks.insert(blocks.begin(), sections.begin(), trunk);
    return blocks;
}

} // namespace netwright

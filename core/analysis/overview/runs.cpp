#include "core/analysis/overview/runs.h"

#include "core/analysis/overview/census.h"

#include <ranges>

namespace netwright {
namespace {

/// A projection on a shortcut, or a squeeze-and-excite in some layers, is within this.
constexpr double farthestInARun = 0.5;
constexpr double farthestIfUnknown = 0.15;
constexpr std::size_t longestPattern = 12;

/// Papers list these by stage, whatever their widths.
bool mayWiden(BlockKind kind) {
    using enum BlockKind;
    return kind == Inception || kind == Fire || kind == ShuffleUnit || kind == SeparableConvolution;
}

Block lastMemberOf(const Block& block) {
    return block.isRun() ? block.member(block.repeats.size() - 1) : block;
}

bool areAlike(const Dataflow& flow, const Block& first, const Block& second) {
    const Dataflow::Step& firstEnd = flow[first.end - 1];
    const Dataflow::Step& secondEnd = flow[second.end - 1];
    if (first.kind != second.kind || first.kind == BlockKind::Embedding || firstEnd.level != secondEnd.level ||
        firstEnd.section != secondEnd.section)
        return false;
    // Blocks side by side, such as the projections of query and key, are no run.
    const auto readsFirst = [&](int step) {
        return std::ranges::any_of(flow.parents(step),
                                   [&](int parent) { return parent >= first.begin && parent < first.end; });
    };
    const Census one(flow, first);
    const Census other(flow, second);
    if (one.layers.size() < 2 && std::ranges::none_of(std::views::iota(second.begin, second.end), readsFirst))
        return false;
    if (one.width() != other.width() && !mayWiden(first.kind))
        return false;
    if (first.kind != BlockKind::Unknown)
        return one.distanceTo(other) <= farthestInARun;
    if (one.layers.empty())
        return one[Operation::Call] > 0 && likenessOf(flow, first) == likenessOf(flow, second);
    const auto form = [](const Dataflow::Step* layer) {
        return std::tuple(layer->operation, layer->kernel, layer->isDepthwise);
    };
    return std::ranges::equal(one.layers, other.layers, {}, form, form) &&
           one.distanceTo(other) <= (one.layers.size() == 1 ? farthestInARun : farthestIfUnknown);
}

Blocks gatherNeighbours(const Dataflow& flow, const Blocks& blocks) {
    Blocks gathered;
    for (const Block& block : blocks) {
        const Block next = block.isRun() ? block.member(0) : block;
        if (gathered.empty() || !areAlike(flow, lastMemberOf(gathered.back()), next)) {
            gathered.push_back(block);
            continue;
        }
        Block& run = gathered.back();
        if (!run.isRun())
            run.repeats = {run.begin};
        run.repeats.append_range(block.isRun() ? block.repeats : std::vector{block.begin});
        run.end = block.end;
    }
    return gathered;
}

/// How often the first `period` items follow each other.
std::size_t countRepeats(std::span<const std::uint64_t> items, std::size_t period) {
    std::size_t matched = 0;
    while (matched + period < items.size() && items[matched] == items[matched + period])
        ++matched;
    return matched / period + 1;
}

Blocks gatherPatterns(const Dataflow& flow, const Blocks& blocks) {
    std::vector<std::uint64_t> likenesses;
    for (const Block& block : blocks)
        likenesses.push_back(likenessOf(flow, block));
    Blocks gathered;
    for (std::size_t at = 0; at < blocks.size();) {
        std::size_t period = 1;
        std::size_t count = 1;
        for (std::size_t tried = 1; tried <= longestPattern; ++tried)
            if (const std::size_t found = countRepeats(std::span(likenesses).subspan(at), tried);
                found * tried >= 4 && (found - 1) * tried > (count - 1) * period) {
                period = tried;
                count = found;
            }
        Block block = blocks[at];
        if (count > 1) {
            block = {block.begin, blocks[at + period * count - 1].end,
                     recognise(Census(flow, block.begin, blocks[at + period - 1].end))};
            for (std::size_t member = 0; member < count; ++member)
                block.repeats.push_back(blocks[at + member * period].begin);
        }
        gathered.push_back(std::move(block));
        at += period * count;
    }
    return gathered;
}

} // namespace

Blocks gatherRuns(const Dataflow& flow, const Blocks& blocks) {
    return gatherPatterns(flow, gatherNeighbours(flow, blocks));
}

Block runOf(const Block& first, const Block& second) {
    Block run{first.begin, second.end, first.kind};
    for (const Block* part : {&first, &second})
        run.repeats.append_range(part->isRun() ? part->repeats : std::vector{part->begin});
    return run;
}

std::vector<bool> markUnlike(const Dataflow& flow, const Block& run) {
    std::vector<std::uint64_t> likenesses;
    std::map<std::uint64_t, int> counts;
    for (std::size_t member = 0; member < run.repeats.size(); ++member)
        ++counts[likenesses.emplace_back(likenessOf(flow, run.member(member)))];
    // Among equals the last wins, since it is the first of a stage that adapts its input.
    const std::uint64_t usual = std::ranges::max(likenesses | std::views::reverse, {},
                                                 [&](std::uint64_t likeness) { return counts[likeness]; });
    return {std::from_range, likenesses | std::views::transform([&](std::uint64_t own) { return own != usual; })};
}

} // namespace netwright

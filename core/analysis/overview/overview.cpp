#include "core/analysis/overview/overview.h"

#include "core/analysis/overview/census.h"
#include "core/analysis/overview/fitting.h"
#include "core/analysis/overview/sections.h"

#include <ranges>

namespace netwright {
namespace {

/// Heights in pixels, without the inputs and outputs. A window shows 800 at full size, and text can be read down to
/// 60%.
constexpr int roomOnScreen = 940;
constexpr int roomForNodes = 1100;
constexpr int roomInInset = 520;
constexpr int roomInABlock = 1400;

constexpr std::size_t mostNodesOnScreen = 30;
constexpr int mostNodesAbreast = 7;
constexpr int mostNodesOfASmallBlock = 16;
constexpr int mostNodesOfALeaf = 260;

/// An estimate, from the longest path and the fullest rank.
bool fitsNodeByNode(const Model& model, GraphId graph, const GroupingIndex& traits, int room) {
    constexpr int heightOfARow = 18;
    std::vector<NodeId> nodes = model.graph(graph).nodes;
    std::erase_if(nodes, [&](NodeId node) { return traits[node].folded; });
    if (nodes.size() > mostNodesOnScreen)
        return false;
    std::map<NodeId, int> ranks;
    std::map<int, std::pair<int, int>> countAndHeight;
    for (const NodeId node : nodes) {
        int rank = 0;
        int rows = 0;
        for (const GroupingIndex::Source& source : traits.sourcesOf(node)) {
            if (const auto above = ranks.find(source.producer); above != ranks.end())
                rank = std::max(rank, above->second + 1);
            else if (source.isWeight || source.producer)
                ++rows;
        }
        ranks[node] = rank;
        auto& [count, height] = countAndHeight[rank];
        ++count;
        height = std::max(height, heightOfANode + heightOfARow * std::min(rows, 8));
    }
    int total = 0;
    for (const auto [count, height] : countAndHeight | std::views::values) {
        if (count > mostNodesAbreast)
            return false;
        total += height;
    }
    return total <= room;
}

void numberInOrder(Blocks& blocks) {
    for (int number = 0; Block& block : blocks) {
        block.number = number++;
        numberInOrder(block.shownParts);
    }
}

/// Whether it has no parts that are worth a name.
bool isLeaf(const Census& census, BlockKind kind) {
    using enum BlockKind;
    return census.layers.size() <= 1 || kind == Attention || kind == Mlp || kind == GatedMlp || kind == Embedding ||
           kind == SqueezeAndExcite || kind == ShuffleUnit || kind == Inception;
}

} // namespace

Overview::Overview(const Version& version, GraphId graph, const GroupingIndex& traits, Room room,
                   std::shared_ptr<const Precedent> precedent)
    : m_flow(version, graph, traits), m_room(room), m_precedent(std::move(precedent)) {
    if (m_flow.size() == 0)
        return;
    m_isCausal = looksCausal(version.model, graph, m_flow);
    const auto steps = m_flow.steps(0, m_flow.size());
    const Dataflow::Step& holder = *std::ranges::max_element(steps, {}, &Dataflow::Step::innerNodes);
    const bool holdsMost =
        holder.innerNodes > m_flow.size() && std::ranges::none_of(steps, isLayer, &Dataflow::Step::operation);
    if (room == Room::Screen && m_flow.size() <= 8 && (holdsMost || holder.innerNodes > 4 * m_flow.size()))
        m_mainHolder = holder.node;

    if (m_precedent && m_precedent->suits(m_flow)) {
        if (!m_precedent->isFlat())
            m_top = m_precedent->apply(m_flow);
        m_flow.settle();
        return;
    }
    const bool isInset = room == Room::Inset;
    const bool isFlat = fitsNodeByNode(version.model, graph, traits, isInset ? roomInInset : roomForNodes);
    findSections(m_flow);
    m_flow.settle();
    if (!isFlat)
        m_top = fitSections(m_flow, isInset ? roomInInset : roomOnScreen);
    numberInOrder(m_top);
    m_precedent = std::make_shared<const Precedent>(m_flow, m_top);
}

Blocks Overview::partsOf(const Block& block) const {
    if (!block.shownParts.empty())
        return block.shownParts;
    const Census census(m_flow, block);
    if (block.size() == 1 || census.nodes <= (isLeaf(census, block.kind) ? mostNodesOfALeaf : mostNodesOfASmallBlock))
        return {};
    Blocks parts = fitBlocks(m_flow, block.begin, block.end, roomInABlock);
    numberInOrder(parts);
    return parts;
}

bool Overview::isBestAsNode(const Block& block) const {
    const Dataflow::Step& step = m_flow[block.begin];
    if (block.size() > 1 || block.kind >= BlockKind::Positions)
        return false;
    if (step.operation == Operation::Call)
        return !step.innerLayer || step.node == m_mainHolder;
    return step.nodes == 1 && contentsOf(step.operation) == Contents::Other;
}

bool Overview::opensAtFirst(const Block& block) const {
    // A graph that is little but one run would be a single box.
    constexpr std::size_t mostBesideARun = 3;
    const auto isIt = [&](const Block& top) { return top.begin == block.begin && top.end == block.end; };
    return !block.shownParts.empty() || (block.isRun() && m_room == Room::Screen && m_top.size() <= mostBesideARun &&
                                         block.size() * 2 > m_flow.size() && std::ranges::any_of(m_top, isIt));
}

Caption Overview::captionOf(const Version& version, const Block& block) const {
    return Captioner(version, m_flow, m_isCausal).captionOf(block);
}

} // namespace netwright

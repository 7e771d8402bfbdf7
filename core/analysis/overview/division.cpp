#include "core/analysis/overview/division.h"

#include "core/analysis/overview/census.h"

#include <climits>
#include <ranges>

namespace netwright {
namespace {

/// Fewer steps that do nothing of note go with a neighbour.
constexpr int shortestGlue = 6;
constexpr std::size_t mostPiecesOfABlock = 6;

/// Whether a figure of the network would show it.
bool isTelling(const Dataflow::Step& step) {
    using enum Operation;
    switch (step.operation) {
    case Attention:
    case Normalization:
    case Softmax:
    case Pooling:
    case GlobalPooling:
    case Resize:
    case NonMaxSuppression:
    case Call: return true;
    default: return isLayer(step.operation) || step.operands > 1;
    }
}

/// Whether it finishes the step before it, as a bias or an activation does.
bool finishes(const Dataflow::Step& step) {
    using enum Operation;
    const Operation does = step.operation;
    return step.operands == 1 && (isActivation(does) || does == BatchNormalization || does == Add || does == Multiply ||
                                  does == Quantize || does == Dequantize);
}

class Divider {
public:
    explicit Divider(const Dataflow& flow) : m_flow(flow) {}

    Blocks divide(int begin, int end) const {
        Blocks blocks = byModules(begin, end);
        for (int cost = lowestCost(begin, end, 0); blocks.size() < 2 && cost != INT_MAX;
             cost = lowestCost(begin, end, cost))
            blocks = byNarrows(begin, end, cost);
        if (blocks.size() < 2)
            blocks = cutAtOrBelow(begin, end, lowestCost(begin, end, 0));
        for (Block& block : blocks)
            block.kind = recognise(Census(m_flow, block));
        return compose(std::move(blocks));
    }

private:
    /// The lowest that is above `floor`. The costs rise fast, so that a wide graph takes few rounds.
    int lowestCost(int begin, int end, int floor) const {
        int lowest = INT_MAX;
        for (const Dataflow::Step& step : m_flow.steps(begin + 1, end))
            if (step.cutCost > floor)
                lowest = std::min(lowest, step.cutCost);
        return lowest == INT_MAX ? lowest : std::max(lowest, floor + floor / 4);
    }

    bool isModule(int begin, int end) const {
        const auto steps = m_flow.steps(begin, end);
        const auto layers = std::ranges::count_if(steps, isLayer, &Dataflow::Step::operation);
        const bool pools = std::ranges::contains(steps, Operation::Pooling, &Dataflow::Step::operation);
        return end - begin >= shortestGlue || layers >= 2 || (layers == 1 && pools);
    }

    /// Nothing if the names tell no modules apart.
    Blocks byModules(int begin, int end) const {
        std::vector<int> depths;
        for (int step = begin + 1; step < end; ++step)
            depths.push_back(m_flow.depthOf(m_flow.commonScope(m_flow[step - 1].scope, m_flow[step].scope)));
        const int shallowest = std::ranges::min(depths);
        Blocks blocks;
        int loose = begin;
        const auto addLooseUpTo = [&](int last) {
            if (loose < last)
                blocks.append_range(byNarrows(loose, last, lowestCost(loose, last, 0)));
        };
        for (int start = begin, step = begin + 1; step <= end; ++step) {
            if (step < end && depths[step - begin - 1] > shallowest)
                continue;
            if (isModule(start, step)) {
                addLooseUpTo(start);
                blocks.push_back({start, step});
                loose = step;
            }
            start = step;
        }
        if (blocks.empty())
            return {};
        addLooseUpTo(end);
        Blocks glued = glue(blocks);
        return glued.size() < 2 ? blocks : glued;
    }

    Blocks cutAtOrBelow(int begin, int end, int cost) const {
        Blocks pieces{{begin, end}};
        for (int step = begin + 1; step < end; ++step)
            if (m_flow[step].cutCost <= cost) {
                pieces.back().end = step;
                pieces.push_back({step, end});
            }
        return pieces;
    }

    Blocks byNarrows(int begin, int end, int cost) const { return glue(cutAtOrBelow(begin, end, cost)); }

    bool tells(const Block& piece) const {
        return std::ranges::any_of(m_flow.steps(piece.begin, piece.end), isTelling);
    }

    bool continues(const Block& piece, const Block& before) const {
        const auto parents = m_flow.parents(piece.begin);
        return before.end == piece.begin && !parents.empty() && parents.front() >= before.begin;
    }

    /// An activation joins the layer before it, and a Reshape the layer after it.
    Blocks glue(const Blocks& pieces) const {
        Blocks blocks;
        int loose = pieces.front().begin;
        for (const Block& piece : pieces) {
            const auto steps = m_flow.steps(piece.begin, piece.end);
            if (!blocks.empty() && continues(piece, blocks.back()) && std::ranges::all_of(steps, finishes) &&
                tells(blocks.back())) {
                loose = blocks.back().end = piece.end;
            } else if (tells(piece)) {
                if (piece.begin - loose >= shortestGlue)
                    blocks.push_back({std::exchange(loose, piece.begin), piece.begin});
                blocks.push_back({std::exchange(loose, piece.end), piece.end});
            }
        }
        const int end = pieces.back().end;
        if (blocks.empty() || end - loose >= shortestGlue)
            blocks.push_back({loose, end});
        else
            blocks.back().end = end;
        return blocks;
    }

    /// Some blocks have narrow places inside, such as an inverted residual that has a stride and so no shortcut.
    Blocks compose(Blocks pieces) const {
        Blocks blocks;
        for (std::span<const Block> rest = pieces; !rest.empty();) {
            std::size_t count = 1;
            Block block = rest.front();
            for (std::size_t tried = std::min({mostPiecesOfABlock, rest.size(), pieces.size() - 1}); tried > count;
                 --tried)
                if (const BlockKind kind = kindTogether(rest.first(tried)); kind != BlockKind::Unknown) {
                    count = tried;
                    block.kind = kind;
                }
            if (block.kind == BlockKind::TransformerLayer && count > 1)
                count += endingOfLayer(rest.first(count), rest.subspan(count));
            // A dense block ends by gathering what its layers have added.
            if (block.kind == BlockKind::DenseLayer && count < rest.size() && rest[count].size() == 1 &&
                m_flow[rest[count].begin].operation == Operation::Concat)
                ++count;
            count = std::min(count, pieces.size() - 1);
            block.end = rest[count - 1].end;
            blocks.push_back(std::move(block));
            rest = rest.subspan(count);
        }
        return blocks;
    }

    bool hasLayer(const Block& piece) const {
        return std::ranges::any_of(m_flow.steps(piece.begin, piece.end), isLayer, &Dataflow::Step::operation);
    }

    BlockKind kindTogether(std::span<const Block> pieces) const {
        using enum BlockKind;
        const auto mayBePart = [](const Block& piece) {
            return piece.kind == Unknown || piece.kind == Attention || piece.kind == Mlp || piece.kind == GatedMlp ||
                   piece.kind == MixtureOfExperts || piece.kind == SqueezeAndExcite || piece.kind == Embedding;
        };
        if (!std::ranges::all_of(pieces, mayBePart) || (!hasLayer(pieces.front()) && pieces.front().kind != Attention))
            return Unknown;
        const Census census(m_flow, pieces.front().begin, pieces.back().end);
        const BlockKind kind = recognise(census);
        if (kind == LstmCell || kind == GruCell)
            return Census(m_flow, pieces.back()).gates > 0 ? kind : Unknown;
        if (!hasLayer(pieces.back()))
            return Unknown;
        if (kind == TransformerLayer)
            return pieces.front().kind == Attention ? kind : Unknown;
        if (kind == Embedding)
            return kind;
        const bool isChain =
            kind == InvertedResidual || kind == SeparableConvolution || kind == Fire || kind == DenseLayer;
        const auto pools = [this](const Block& piece) { return !hasLayer(piece); };
        return isChain && census.sums == 0 && std::ranges::none_of(pieces, pools) ? kind : Unknown;
    }

    /// How many more pieces a transformer layer has: the sum and the norm that follow its attention follow its MLP too.
    std::size_t endingOfLayer(std::span<const Block> layer, std::span<const Block> rest) const {
        std::size_t count = 0;
        for (const Block& piece : layer)
            if (!hasLayer(piece) && count < rest.size() && !hasLayer(rest[count]) &&
                Census(m_flow, piece).distanceTo(Census(m_flow, rest[count])) < 1)
                ++count;
        return count;
    }

    const Dataflow& m_flow;
};

} // namespace

Blocks divide(const Dataflow& flow, int begin, int end) {
    return Divider(flow).divide(begin, end);
}

} // namespace netwright

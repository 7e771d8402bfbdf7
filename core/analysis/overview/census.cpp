#include "core/analysis/overview/census.h"

#include <ranges>

namespace netwright {
namespace {

bool attends(const Dataflow::Step& step) {
    return step.operation == Operation::Attention || step.operation == Operation::Softmax;
}

BlockKind recogniseAttention(const Census& census) {
    using enum Operation;
    if (census.attentions > 2 || census[Embedding] > 0 || census[Recurrent] > 0 || census[Convolution] > 4)
        return BlockKind::Unknown;
    // A decoder may attend twice, but two attentions with an activation between them are two layers.
    int seen = 0;
    int activations = 0;
    int layersAfter = 0;
    int gatesAfter = 0;
    for (const Dataflow::Step& step : census.steps) {
        if (attends(step) && seen < census.attentions) {
            if (activations > 0)
                return BlockKind::Unknown;
            ++seen;
            layersAfter = 0;
        }
        activations += seen > 0 && isActivation(step.operation) ? 1 : 0;
        gatesAfter += activations > 0 && step.operation == Multiply && step.operands == 2 ? 1 : 0;
        layersAfter += isLayer(step.operation) ? 1 : 0;
    }
    if (activations == 0)
        return census.attentions == 1 && layersAfter <= 1 ? BlockKind::Attention : BlockKind::Unknown;
    const bool hasOneMlp = (activations == 1 && layersAfter <= (gatesAfter > 0 ? 4 : 3)) || census[TopK] > 0;
    return hasOneMlp && layersAfter >= 2 ? BlockKind::TransformerLayer : BlockKind::Unknown;
}

BlockKind recogniseLinear(const Census& census) {
    const auto layers = std::ssize(census.layers);
    if (census[Operation::TopK] == 1 && layers >= 5)
        return BlockKind::MixtureOfExperts;
    const int sigmoids = census[Operation::Sigmoid] + census[Operation::HardSigmoid];
    if (sigmoids == 3 && census[Operation::Tanh] == 2 && census.gates == 3 && layers <= 2)
        return BlockKind::LstmCell;
    if (sigmoids == 2 && census[Operation::Tanh] == 1 && census[Operation::Subtract] > 0 && census.gates >= 2 &&
        layers >= 2 && layers <= 6)
        return BlockKind::GruCell;
    const auto activation = std::ranges::find_if(census.steps, isActivation, &Dataflow::Step::operation);
    if (census.activations != 1 || &*activation < census.layers.front() || &*activation > census.layers.back())
        return BlockKind::Unknown;
    if (layers == 3 && census.gates == 1)
        return BlockKind::GatedMlp;
    return layers == 2 ? BlockKind::Mlp : BlockKind::Unknown;
}

/// The layers, without the two of each squeeze-and-excite.
std::vector<const Dataflow::Step*> mainLayersOf(const Census& census) {
    std::vector<const Dataflow::Step*> layers;
    int toSkip = 0;
    for (const Dataflow::Step& step : census.steps) {
        if (step.operation == Operation::GlobalPooling && census.gates > 0)
            toSkip = 2;
        else if (isLayer(step.operation) && toSkip-- <= 0)
            layers.push_back(&step);
    }
    return layers;
}

bool startsByNormalizing(const Census& census) {
    return std::ranges::contains(census.steps.data(), census.layers.front(), Operation::BatchNormalization,
                                 &Dataflow::Step::operation);
}

BlockKind recogniseConvolutions(const Census& census, std::span<const Dataflow::Step* const> layers) {
    using enum BlockKind;
    const auto depthwise = std::ranges::count_if(layers, &Dataflow::Step::isDepthwise);
    const auto isPointwise = [&](std::size_t at) { return layers[at]->kernel == 1; };
    const std::size_t count = layers.size();
    if (depthwise > 0 && count >= 3 && count <= 5 && census[Operation::Transpose] == 1 &&
        census[Operation::Reshape] >= 2 && census.concats + census.sums == 1)
        return ShuffleUnit;
    if (census.concats == 1 && census.mostConcatenated >= 3 && count >= 4 && count <= 14 && census.sums <= 1)
        return Inception;
    if (count == 2 && depthwise == 0 && census.sums == 0 && census.concats <= 2 && isPointwise(0) && !isPointwise(1) &&
        layers[0]->width > layers[1]->width && startsByNormalizing(census))
        return DenseLayer;
    if (count == 1 && isPointwise(0) && census[Operation::Pooling] == 1 && startsByNormalizing(census))
        return Transition;
    if (count == 3 && depthwise == 0 && census.concats == 1 && census.sums <= 1 && isPointwise(0) &&
        isPointwise(1) != isPointwise(2) && layers[0]->width < layers[1]->width)
        return Fire;
    if (census.sums > 1 || (census.concats > 0 && census.sums == 0))
        return Unknown;
    if (count == 3 && depthwise == 1 && layers[1]->isDepthwise && isPointwise(0) && isPointwise(2) &&
        layers[0]->width > layers[2]->width)
        return InvertedResidual;
    if (count == 2 && layers[0]->isDepthwise && isPointwise(1))
        return SeparableConvolution;
    if (census.sums == 0 || count > 5 || census.concats > 0)
        return Unknown;
    const bool narrows =
        count >= 3 && isPointwise(0) && !isPointwise(1) && isPointwise(2) && layers[0]->width < layers[2]->width;
    return narrows ? ResidualBottleneck : ResidualBlock;
}

} // namespace

Census::Census(const Dataflow& flow, int begin, int end) : steps(flow.steps(begin, end)) {
    using enum Operation;
    for (const Dataflow::Step& step : steps) {
        ++m_counts[static_cast<std::size_t>(step.operation)];
        nodes += step.nodes + step.innerNodes;
        if (isLayer(step.operation))
            layers.push_back(&step);
        activations += isActivation(step.operation) ? 1 : 0;
        if (step.operands < 2)
            continue;
        sums += step.closesShortcut ? 1 : 0;
        gates += step.operation == Multiply ? 1 : 0;
        if (step.operation == Concat) {
            ++concats;
            mostConcatenated = std::max(mostConcatenated, step.operands);
        }
    }
    attentions = (*this)[Attention] + std::min((*this)[Softmax], (*this)[Product] / 2);
}

double Census::distanceTo(const Census& other) const {
    int shared = 0;
    for (const auto [own, theirs] : std::views::zip(m_counts, other.m_counts))
        shared += std::min(own, theirs);
    return 1 - shared / static_cast<double>(std::max(steps.size(), other.steps.size()));
}

BlockKind recognise(const Census& census) {
    using enum Operation;
    const auto layers = std::ssize(census.layers);
    if (census[Call] > 0)
        return BlockKind::Unknown;
    if (census.attentions > 0)
        return recogniseAttention(census);
    if (layers == 0)
        return BlockKind::Unknown;
    if (census[Embedding] == layers)
        return BlockKind::Embedding;
    const std::vector<const Dataflow::Step*> main = mainLayersOf(census);
    if (main.empty())
        return layers == 2 && census.sums <= 1 ? BlockKind::SqueezeAndExcite : BlockKind::Unknown;
    if (census[Linear] == layers)
        return recogniseLinear(census);
    const bool convolves = std::ranges::all_of(main, [](const auto* layer) { return layer->operation == Convolution; });
    if (!convolves || census[Resize] > 0 || census[GlobalPooling] > census.gates)
        return BlockKind::Unknown;
    return recogniseConvolutions(census, main);
}

int bulkOf(const Dataflow& flow, const Block& block) {
    constexpr int bulkOfALayer = 12;
    int bulk = 0;
    for (const Dataflow::Step& step : flow.steps(block.begin, block.end)) {
        const bool counts =
            isLayer(step.operation) || step.operation == Operation::Attention || step.operation == Operation::Call;
        const bool recurs = step.operation == Operation::Recurrent || step.innerOperation == Operation::Recurrent;
        bulk += (counts ? bulkOfALayer : 1) + step.innerNodes + (recurs ? 40 : 0);
    }
    return bulk;
}

std::uint64_t likenessOf(const Dataflow& flow, const Block& block) {
    // A sum, since the branches of two alike blocks may be listed in another order.
    std::uint64_t likeness = 0;
    for (const Dataflow::Step& step : flow.steps(block.begin, block.end))
        likeness += step.likeness;
    return likeness;
}

} // namespace netwright

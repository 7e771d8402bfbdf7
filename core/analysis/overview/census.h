#pragma once

#include "core/analysis/overview/block.h"
#include "core/analysis/overview/dataflow.h"

namespace netwright {

/// What a stretch of steps holds.
class Census {
public:
    Census(const Dataflow& flow, int begin, int end);
    Census(const Dataflow& flow, const Block& block) : Census(flow, block.begin, block.end) {}

    int operator[](Operation operation) const { return m_counts[static_cast<std::size_t>(operation)]; }
    /// How many steps one has that the other has not, as a share of the larger.
    double distanceTo(const Census& other) const;
    /// What its last layer gives.
    std::int64_t width() const { return layers.empty() ? 0 : layers.back()->width; }

    std::span<const Dataflow::Step> steps;
    std::vector<const Dataflow::Step*> layers;
    /// Fused ones, and the softmaxes between two products.
    int attentions = 0;
    int activations = 0;
    /// Sums that close a shortcut, products of two values of data, and concatenations of two or more.
    int sums = 0;
    int gates = 0;
    int concats = 0;
    int mostConcatenated = 0;
    /// With those of subgraphs, and without constants.
    int nodes = 0;

private:
    std::array<int, operationCount> m_counts{};
};

/// Unknown unless the steps are exactly one block of a well-known kind.
BlockKind recognise(const Census& census);

/// How much of a network's figure some steps deserve. Layers count for much, and the nodes between them for little.
int bulkOf(const Dataflow& flow, const Block& block);

/// The same for stretches with the same operators, attributes and weight shapes.
std::uint64_t likenessOf(const Dataflow& flow, const Block& block);

} // namespace netwright

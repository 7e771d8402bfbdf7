#pragma once

#include "core/layout/layouter.h"
#include "core/layout/scene.h"

namespace netwright {

constexpr int mostLabelledOutputs = 4;

/// For each box, how many wires leave it.
std::vector<int> countOutputs(const Scene::Parts& parts);
/// A box with many outputs has no room for their labels.
void dropCrowdedLabels(Scene::Parts& parts);

/// Gives measured boxes their places, frames their sizes and wires their knots.
///
/// The inside of each frame is laid out on its own, innermost first, and is then one box to the level around it. A
/// wire that crosses frames is routed on each level, and the stretches are joined where they meet the frames.
void placeAll(Scene::Parts& parts, Layouter& layouter, int inView, Allowance& allowance, const std::stop_token& stop);

/// The x at which a wire comes into a band from above, and that at which the drawing below expects it.
struct Passage {
    std::optional<double> entry;
    std::optional<double> exit;
};
/// The same for a band of a drawing without frames, with a passage for each wire. The source of one that comes from
/// above is Flow::outside.
void placeBand(Scene::Parts& band, std::span<const Passage> passages, Layouter& layouter, const std::stop_token& stop);

} // namespace netwright

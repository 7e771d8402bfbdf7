#pragma once

#include "core/analysis/query/cost.h"
#include "core/layout/scene.h"

namespace netwright {

/// A block's part of the whole model, from 0 to 1.
struct Share {
    double parameters = 0;
    double operations = 0;
};

/// By Box::key.
using Shares = std::unordered_map<std::string, Share>;

/// The costs that shares are taken from. A dynamic dimension with no number counts as 256, or as 1 if it is a batch:
/// with 1 throughout, a network that halves its resolution would seem to do all its work in the first layer.
Costs typicalCosts(VersionPtr version, SizeValues sizes, const std::stop_token& stop = {});

using WholeCosts = std::map<GraphId, Cost>;

/// For each closed block. The costs must be those of the version that the scene shows. `known` saves summing each graph
/// up again for many scenes.
Shares sharesOf(const Costs& costs, const Scene& scene, WholeCosts* known = nullptr);

/// "97%", "<1%", or nothing for none.
std::string describeShare(double share);

} // namespace netwright

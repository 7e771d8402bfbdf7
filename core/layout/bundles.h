#pragma once

#include "core/layout/scene.h"

namespace netwright {

/// Inputs or outputs that are drawn as one box, such as the cache of each layer.
struct PortFamily {
    /// "past_key_values.*".
    std::string name;
    std::vector<ValueId> ports;
};

/// All the ports in their order, in at most so many families. Most are a family of their own.
std::vector<PortFamily> familiesOf(const Model& model, std::span<const ValueId> ports, std::size_t mostFamilies);

/// An open run shows how one member is wired. The boxes for the others do without the wires that would only repeat
/// that, such as those of a mask or a cache.
void omitRepeatedWires(Scene::Parts& parts);

/// Makes one wire with a count of those that run side by side into or out of closed boxes.
void bundleParallelWires(Scene::Parts& parts);

} // namespace netwright

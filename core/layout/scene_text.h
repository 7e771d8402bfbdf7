#pragma once

#include "core/layout/scene.h"

namespace netwright {

/// The boxes and wires with their coordinates, as the JSON that `render` writes. `amounts` are by box, if it is
/// coloured by figures.
std::string sceneToJson(const Model& model, const Scene& scene, std::span<const double> amounts = {});

/// The same boxes and wires without coordinates, for Graphviz's own programs.
std::string sceneToDot(const Scene& scene);

} // namespace netwright

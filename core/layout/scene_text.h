#pragma once

#include "core/layout/scene.h"

namespace netwright {

/// The boxes and wires with their coordinates, as the JSON that `render` writes.
std::string sceneToJson(const Model& model, const Scene& scene);

/// The same boxes and wires without coordinates, for Graphviz's own programs.
std::string sceneToDot(const Scene& scene);

} // namespace netwright

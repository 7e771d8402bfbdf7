#pragma once

#include "core/analysis/version.h"
#include "core/layout/scene.h"

namespace netwright {

/// Gives the distant readers of each much-read value a named tag in place of a wire. `positions` says for each box how
/// far into the file it starts.
void tagDistantReaders(const Version& version, Scene::Parts& parts, std::span<const int> positions);

} // namespace netwright

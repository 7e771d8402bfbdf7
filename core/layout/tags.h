#pragma once

#include "core/analysis/version.h"
#include "core/layout/scene.h"

namespace netwright {

constexpr std::size_t fewestReadersToTag = 12;

/// A value's own name, unless an exporter made that up from an operator or a number. Then it says what the value is.
std::string tagFor(const Version& version, ValueId id);

/// Gives the distant readers of each much-read value a named tag in place of a wire. `positions` says for each box how
/// far into the file it starts.
void tagDistantReaders(const Version& version, Scene::Parts& parts, std::span<const int> positions);

} // namespace netwright

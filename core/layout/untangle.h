#pragma once

#include "core/layout/lattice.h"

namespace netwright {

/// The vertices rank by rank, from left to right, so that few links cross. Unlike dot's own search, it counts the
/// crossings that argument order and the neighbouring pieces cause. Each of `attempts` is one more try at doing better.
std::vector<int> untangle(const Lattice& lattice, int attempts);

} // namespace netwright

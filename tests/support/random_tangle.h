#pragma once

#include <random>
#include <string>

namespace netwright::test {

/// A model in ONNX's text syntax that runs at any batch, and is full of what exporters leave behind: shape arithmetic,
/// chains of Transposes, Reshapes and Casts, neutral operands, duplicates, constant subgraphs, decided branches, layers
/// with scales behind them, and spelled-out idioms. Some are near misses, which must stay.
std::string randomTangle(std::mt19937& random, int pieces);

} // namespace netwright::test

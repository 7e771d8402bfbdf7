#pragma once

#include <cstdint>

/// Past these, input is refused. docs/limits.md gives them to users, with what real models need.
namespace netwright::limits {

/// In all the graphs, bodies and functions of one model.
constexpr std::int64_t nodes = 2'000'000;
/// Messages in messages, which is also protobuf's own limit. A body takes three levels.
constexpr int protobufNesting = 100;
constexpr int jsonNesting = 300;
constexpr std::int64_t jsonBytes = 256'000'000;
constexpr std::int64_t recipeBytes = 64 << 20;

} // namespace netwright::limits

#pragma once

#include <cstdint>

/// Past these, input is refused. docs/limits.md gives them to users, with what real models need.
namespace netwright::limits {

/// In all the graphs, bodies and functions of one model, as it is read or once its functions are expanded.
constexpr std::int64_t nodes = 2'000'000;
/// Protobuf messages, or JSON values. Two bytes of a file can make one, and it takes up to a hundred times that.
constexpr std::int64_t recordsInFile = 20'000'000;

/// Messages in messages, which is also protobuf's own limit. A body takes three levels.
constexpr int protobufNesting = 100;
constexpr int jsonNesting = 300;
/// Functions that call functions, and Paddle's blocks.
constexpr int callNesting = 100;

/// Of a tensor that is made from less: a sparse one, a fill or a picture.
constexpr std::int64_t madeElements = 1 << 28;
constexpr std::int64_t generatedInputBytes = 4'000'000'000;
constexpr std::int64_t npzBytes = 8'000'000'000;
/// Qt's own limit of 256 MB, at four bytes for each.
constexpr std::int64_t picturePixels = 1 << 26;

/// A browser holds the whole of a web page in memory.
constexpr std::int64_t webPageNodes = 200'000;
constexpr std::int64_t webPageWeightBytes = 200'000'000;

constexpr std::int64_t jsonBytes = 256'000'000;
constexpr std::int64_t recipeBytes = 64 << 20;
constexpr std::int64_t lessonBytes = 4 << 20;

/// What a journal copies of the files that one edit has read, or of a model that has been saved since.
constexpr std::int64_t journalCopyBytes = 256'000'000;

} // namespace netwright::limits

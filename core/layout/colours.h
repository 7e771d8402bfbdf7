#pragma once

#include <array>
#include <cstdint>

/// What the window, its pictures and web pages all colour boxes with, as 0xRRGGBB.
namespace netwright::colours {

/// By OperatorKind. Each keeps white text readable, in both themes.
constexpr auto ofOperators = std::to_array<std::uint32_t>(
    {0x3a5fa8, 0x3d7a58, 0xa1473a, 0x2b7783, 0x84683f, 0x4b5363, 0x74499e, 0x6b7280, 0x5c647a});

/// By Contents.
constexpr auto ofBlocks =
    std::to_array<std::uint32_t>({0x3f6fd1, 0x7d58c9, 0xe08a1e, 0xcf4f8e, 0xc2564a, 0x3f9a63, 0x2b97a6, 0x7b8498});

/// In step with markColours.
constexpr auto ofMarks = std::to_array<std::uint32_t>({0xd7263d, 0xd96c06, 0x1e9638, 0x1178e8, 0x8e3bd6, 0xd6369b});

} // namespace netwright::colours

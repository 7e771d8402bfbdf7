#include "core/formats/weights/ggml_blocks.h"

#include <array>
#include <cmath>
#include <cstring>

namespace netwright::weights_format {
namespace {

using Bytes = const std::uint8_t*;

float halfAt(Bytes bytes) {
    _Float16 half = 0;
    std::memcpy(&half, bytes, sizeof half);
    return half;
}

float times(float factor, int code) {
    return factor * static_cast<float>(code);
}

/// Codes lie in runs of `run` bytes. A run holds its first codes in the lowest bits of each byte, and so on up.
int codeAt(Bytes bytes, int at, int bits, int run) {
    const int perRun = run * 8 / bits;
    return (bytes[at / perRun * run + at % run] >> (at % perRun / run * bits)) & ((1 << bits) - 1);
}

int fiveBitsAt(Bytes highBits, int at) {
    return codeAt(highBits + 4, at, 4, 16) | codeAt(highBits, at, 1, 1) << 4;
}

/// Q4_K and Q5_K pack eight scales and eight minima of six bits into twelve bytes.
float withSixBitScales(Bytes block, int at, int code) {
    const Bytes packed = block + 4;
    const int group = at / 32;
    const int scale = group < 4 ? packed[group] & 63 : (packed[group + 4] & 15) | packed[group - 4] >> 6 << 4;
    const int least = group < 4 ? packed[group + 4] & 63 : packed[group + 4] >> 4 | packed[group] >> 6 << 4;
    return times(times(halfAt(block), scale), code) - times(halfAt(block + 2), least);
}

float twoBitK(Bytes block, int at) {
    const int scales = block[at / 16];
    return times(times(halfAt(block + 80), scales & 15), codeAt(block + 16, at, 2, 32)) -
           times(halfAt(block + 82), scales >> 4);
}

float threeBitK(Bytes block, int at) {
    const int scale = codeAt(block + 96, at / 16, 4, 8) | codeAt(block + 104, at / 16, 2, 4) << 4;
    const int code = codeAt(block + 32, at, 2, 32) | codeAt(block, at, 1, 32) << 2;
    return times(times(halfAt(block + 108), scale - 32), code - 4);
}

float sixBitK(Bytes block, int at) {
    const int code = codeAt(block, at, 4, 64) | codeAt(block + 128, at, 2, 32) << 4;
    return times(times(halfAt(block + 208), static_cast<std::int8_t>(block[192 + at / 16])), code - 32);
}

/// The levels of the IQ4 types lie closer together near 0.
constexpr std::array unevenLevels{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

float unevenInGroups(Bytes block, int at) {
    const int scale = codeAt(block + 4, at / 32, 4, 1) | codeAt(block + 2, at / 32, 2, 1) << 4;
    return times(times(halfAt(block), scale - 32), unevenLevels[codeAt(block + 8, at, 4, 16)]);
}

float microscaled(Bytes block, int at) {
    constexpr std::array magnitudes{0.0F, 0.5F, 1.0F, 1.5F, 2.0F, 3.0F, 4.0F, 6.0F};
    const int code = codeAt(block + 1, at, 4, 16);
    return std::ldexp(code < 8 ? magnitudes[code] : -magnitudes[code - 8], block[0] - 127);
}

using enum ElementType;

constexpr auto blockTypes = std::to_array<BlockType>({
    {0, "F32", Float32, 1, 4},
    {1, "F16", Float16, 1, 2},
    {2, "Q4_0", Unknown, 32, 18,
     [](Bytes block, int at) { return times(halfAt(block), codeAt(block + 2, at, 4, 16) - 8); }},
    {3, "Q4_1", Unknown, 32, 20,
     [](Bytes block, int at) { return times(halfAt(block), codeAt(block + 4, at, 4, 16)) + halfAt(block + 2); }},
    {6, "Q5_0", Unknown, 32, 22,
     [](Bytes block, int at) { return times(halfAt(block), fiveBitsAt(block + 2, at) - 16); }},
    {7, "Q5_1", Unknown, 32, 24,
     [](Bytes block, int at) { return times(halfAt(block), fiveBitsAt(block + 4, at)) + halfAt(block + 2); }},
    {8, "Q8_0", Unknown, 32, 34,
     [](Bytes block, int at) { return times(halfAt(block), static_cast<std::int8_t>(block[2 + at])); }},
    {10, "Q2_K", Unknown, 256, 84, twoBitK},
    {11, "Q3_K", Unknown, 256, 110, threeBitK},
    {12, "Q4_K", Unknown, 256, 144,
     [](Bytes block, int at) { return withSixBitScales(block, at, codeAt(block + 16, at, 4, 32)); }},
    {13, "Q5_K", Unknown, 256, 176,
     [](Bytes block, int at) {
         return withSixBitScales(block, at, codeAt(block + 48, at, 4, 32) | codeAt(block + 16, at, 1, 32) << 4);
     }},
    {14, "Q6_K", Unknown, 256, 210, sixBitK},
    {16, "IQ2_XXS", Unknown, 256, 66},
    {17, "IQ2_XS", Unknown, 256, 74},
    {18, "IQ3_XXS", Unknown, 256, 98},
    {19, "IQ1_S", Unknown, 256, 50},
    {20, "IQ4_NL", Unknown, 32, 18,
     [](Bytes block, int at) { return times(halfAt(block), unevenLevels[codeAt(block + 2, at, 4, 16)]); }},
    {21, "IQ3_S", Unknown, 256, 110},
    {22, "IQ2_S", Unknown, 256, 82},
    {23, "IQ4_XS", Unknown, 256, 136, unevenInGroups},
    {24, "I8", Int8, 1, 1},
    {25, "I16", Int16, 1, 2},
    {26, "I32", Int32, 1, 4},
    {27, "I64", Int64, 1, 8},
    {28, "F64", Float64, 1, 8},
    {29, "IQ1_M", Unknown, 256, 56},
    {30, "BF16", BFloat16, 1, 2},
    {34, "TQ1_0", Unknown, 256, 54},
    {35, "TQ2_0", Unknown, 256, 66},
    {39, "MXFP4", Unknown, 32, 17, microscaled},
});

} // namespace

const BlockType* blockTypeOf(std::uint32_t code) {
    const auto* found = std::ranges::find(blockTypes, code, &BlockType::code);
    return found == blockTypes.end() ? nullptr : found;
}

Blob decoded(const Blob& blocks, const BlockType& type) {
    const std::int64_t perBlock = type.numbers * static_cast<std::int64_t>(sizeof(float));
    return {blocks.size() / type.bytes * perBlock, [blocks, type, perBlock](std::int64_t start, std::int64_t length) {
                const std::int64_t first = start / perBlock;
                const std::int64_t count = (start + length + perBlock - 1) / perBlock - first;
                const std::string stored = blocks.read(first * type.bytes, count * type.bytes);
                std::vector<float> numbers;
                for (std::int64_t block = 0; block < count; ++block)
                    for (int at = 0; at < type.numbers; ++at)
                        numbers.push_back(type.decode(reinterpret_cast<Bytes>(stored.data()) + block * type.bytes, at));
                return std::string(reinterpret_cast<const char*>(numbers.data()) + (start - first * perBlock), length);
            }};
}

} // namespace netwright::weights_format

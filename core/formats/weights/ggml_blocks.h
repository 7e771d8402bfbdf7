#pragma once

#include "core/graph/tensor.h"

namespace netwright::weights_format {

/// One of the ways in which GGUF files store numbers.
struct BlockType {
    std::uint32_t code = 0;
    std::string_view name;
    /// Of a type that is stored as it is read. The others give float32.
    ElementType plain = ElementType::Unknown;
    std::int64_t numbers = 1;
    std::int64_t bytes = 0;
    /// One number of a block. Null for a plain type, and for one that is not read.
    float (*decode)(const std::uint8_t* block, int at) = nullptr;
};

/// Null for a code that is not known.
const BlockType* blockTypeOf(std::uint32_t code);
/// As float32, decoded as it is read.
Blob decoded(const Blob& blocks, const BlockType& type);

} // namespace netwright::weights_format

#pragma once

#include "core/graph/type.h"

#include <cstdint>
#include <string>
#include <vector>

/// Numbers and shapes as people type them. `name` is the parameter, for the refusal.
namespace netwright {

/// "0, 3, 8-15", with or without brackets.
std::vector<std::int64_t> parseIntegers(std::string typed, std::string_view name);
/// "0.5", "0,5", ".5" or "50%".
double parseReal(std::string_view typed, std::string_view name);
/// "batch, 3, 224", "[1, 3]", "1x3x224" or "batch×3". Commas inside a formula's brackets do not count.
std::vector<std::string> parseSizes(std::string_view typed);

/// A number, a name, or "?" for unknown.
Dim parseSize(std::string_view typed);

/// What parseSize reads back.
std::vector<std::string> spellSizes(const Shape& shape);

} // namespace netwright

#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace netwright {

/// Sizes come from files, so sums and products of them stop at the largest number instead of overflowing.
/// Both operands must be zero or more.
constexpr std::int64_t cappedSum(std::int64_t a, std::int64_t b) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    return a > most - b ? most : a + b;
}

constexpr std::int64_t cappedProduct(std::int64_t a, std::int64_t b) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    return b != 0 && a > most / b ? most : a * b;
}

/// The number that the whole of `digits` spells, whatever the locale.
template <class Number = double>
std::optional<Number> parseNumber(std::string_view digits) {
    Number number = 0;
    const char* end = std::to_address(digits.end());
    const auto [rest, error] = std::from_chars(std::to_address(digits.begin()), end, number);
    return error == std::errc() && rest == end ? std::optional(number) : std::nullopt;
}

inline std::optional<std::int64_t> parseInteger(std::string_view digits) {
    return parseNumber<std::int64_t>(digits);
}

/// "inf", "-inf" and "nan", for which JSON has no numbers.
inline std::optional<double> nonFiniteNamed(std::string_view word) {
    using Limits = std::numeric_limits<double>;
    return word == "nan"    ? Limits::quiet_NaN()
           : word == "inf"  ? Limits::infinity()
           : word == "-inf" ? std::optional(-Limits::infinity())
                            : std::nullopt;
}

} // namespace netwright

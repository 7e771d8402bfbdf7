#pragma once

#include "core/graph/tensor.h"

namespace netwright {

/// How well some numbers stand in for reference ones, gathered over any count of tensors.
struct Agreement {
    /// Sums of squares: of the reference, of the others, and of their differences.
    double signal = 0;
    double others = 0;
    double noise = 0;
    double product = 0;
    std::int64_t count = 0;

    /// Both are packed, and hold `elements` each. What both mask alike is left out.
    void add(ElementType referenceType, std::string_view reference, ElementType otherType, std::string_view other,
             std::int64_t elements);
    void add(const Agreement& more);

    /// The ratio of signal to noise in dB, within ±200. Numbers that are finite on one side only give the lowest.
    double sqnr() const;
    double cosine() const;
};

constexpr double bestSqnr = 200;

/// "38.2 dB", or "exact".
std::string describeSqnr(double decibels);
/// "20.0 dB: its error is 10% of the signal".
std::string explainSqnr(double decibels);

} // namespace netwright

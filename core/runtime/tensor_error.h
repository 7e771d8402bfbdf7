#pragma once

#include "core/runtime/datum.h"

namespace netwright {

constexpr double usualTolerance = 1e-4;

/// How far two data lie apart, whatever their element types. NaN equals NaN. docs/verification.md gives the rules.
struct TensorError {
    /// The largest difference between two elements. Infinite if only one is finite, or if they have no common measure.
    double absolute = 0;
    /// The largest finite element of either, masks aside. Zero for integers, which must be equal.
    double magnitude = 0;
    /// The largest difference that rounding does not explain, as a share of its own element.
    double worstShare = 0;
    bool shapesDiffer = false;

    double relative() const { return absolute == 0 ? 0 : absolute / magnitude; }
    bool isWithin(double tolerance) const { return worstShare <= tolerance; }
};

TensorError errorBetween(const Datum& a, const Datum& b);
TensorError worseOf(const TensorError& a, const TensorError& b);

/// "equal", "off by 0.003 (0.02%)", "another shape".
std::string describe(const TensorError& error);

} // namespace netwright

#include "core/runtime/tensor_error.h"

#include "core/base/text.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace netwright {
namespace {

constexpr TensorError beyondMeasure{.absolute = HUGE_VAL, .worstShare = HUGE_VAL};

/// A float16 that has only just overflowed is one step from the largest finite one, and not infinitely far.
double nearestTo(double half, double other) {
    constexpr double firstOverflow = 65536;
    const bool isAtTheEdge = std::isinf(half) && std::isfinite(other) && std::abs(other) > 0.99 * firstOverflow;
    return isAtTheEdge ? std::copysign(firstOverflow, half) : half;
}

template <class Visit>
void forEachPair(const Tensor& a, const Tensor& b, Visit visit) {
    constexpr std::int64_t block = 1 << 14;
    const bool areHalves = a.element == ElementType::Float16 && b.element == ElementType::Float16;
    for (std::int64_t done = 0; done < a.elementCount(); done += block) {
        const std::int64_t count = std::min(block, a.elementCount() - done);
        for (const auto [x, y] : std::views::zip(readNumbers(a, done, count), readNumbers(b, done, count)))
            areHalves ? visit(nearestTo(x, y), nearestTo(y, x)) : visit(x, y);
    }
}

TensorError errorOfIntegers(const Tensor& a, const Tensor& b) {
    // A double cannot tell neighbouring integers above 2^53 apart.
    TensorError error{.absolute = a.element == b.element ? 1.0 : 0.0};
    forEachPair(a, b, [&](double x, double y) { error.absolute = std::max(error.absolute, std::abs(x - y)); });
    error.worstShare = error.absolute > 0 ? HUGE_VAL : 0;
    return error;
}

/// Each element is judged against its own size, so that no large neighbour hides its error. But one near zero may be
/// what is left of large terms, and then has their rounding error. Such an error shows in the larger elements too, and
/// only as far as it does is a small element judged against the median.
TensorError errorOfFloats(const Tensor& a, const Tensor& b) {
    constexpr double smallestMask = 1e9;
    constexpr std::int64_t mostSampled = 4096;
    TensorError error;
    std::vector<double> sizes;
    const std::int64_t stride = a.elementCount() / mostSampled | 1;
    std::int64_t nonZero = 0;
    forEachPair(a, b, [&](double x, double y) {
        if (!std::isfinite(x) || !std::isfinite(y)) {
            error.absolute = x == y || (std::isnan(x) && std::isnan(y)) ? error.absolute : HUGE_VAL;
        } else if (const double size = std::max(std::abs(x), std::abs(y)); x != y || size < smallestMask) {
            error.absolute = std::max(error.absolute, std::abs(x - y));
            error.magnitude = std::max(error.magnitude, size);
            if (size > 0 && nonZero++ % stride == 0)
                sizes.push_back(size);
        }
    });
    error.worstShare = error.absolute;
    if (error.absolute == 0 || std::isinf(error.absolute))
        return error;

    const auto middle = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, middle);
    const double median = *middle;
    double errorOfLarge = 0;
    forEachPair(a, b, [&](double x, double y) {
        if (std::isfinite(x) && std::max(std::abs(x), std::abs(y)) >= median)
            errorOfLarge = std::max(errorOfLarge, std::abs(x - y));
    });
    const double negligible = std::min(1e-6 * error.magnitude, 1e-5);
    error.worstShare = 0;
    forEachPair(a, b, [&](double x, double y) {
        const double difference = std::abs(x - y);
        const double scale = std::max({std::abs(x), std::abs(y), difference <= 4 * errorOfLarge ? median : 0});
        if (std::isfinite(x) && difference > negligible)
            error.worstShare = std::max(error.worstShare, difference / scale);
    });
    return error;
}

TensorError errorOfTensors(const Tensor& a, const Tensor& b) {
    if (a.element == b.element && a.strings == b.strings && a.packed() == b.packed())
        return {};
    if (!isNumeric(a.element) || !isNumeric(b.element))
        return beyondMeasure;
    return isFloating(a.element) || isFloating(b.element) ? errorOfFloats(a, b) : errorOfIntegers(a, b);
}

} // namespace

TensorError worseOf(const TensorError& a, const TensorError& b) {
    return {std::max(a.absolute, b.absolute), std::max(a.magnitude, b.magnitude), std::max(a.worstShare, b.worstShare),
            a.shapesDiffer || b.shapesDiffer};
}

TensorError errorBetween(const Datum& a, const Datum& b) {
    const std::vector<TensorPtr> ours = a.tensors();
    const std::vector<TensorPtr> theirs = b.tensors();
    if (a.kind != b.kind || !std::ranges::equal(ours, theirs, {}, &Tensor::sizes, &Tensor::sizes))
        return worseOf(beyondMeasure, {.shapesDiffer = true});
    TensorError error;
    for (const auto& [one, other] : std::views::zip(ours, theirs))
        error = worseOf(error, errorOfTensors(*one, *other));
    return error;
}

std::string describe(const TensorError& error) {
    if (error.shapesDiffer)
        return "another shape";
    if (error.absolute == 0)
        return "equal";
    if (std::isinf(error.absolute))
        return error.magnitude > 0 ? "not finite in the same places" : "different";
    if (error.magnitude == 0)
        return text("off by {:.0f}", error.absolute);
    return text("off by {:.3g} ({:.3g}%)", error.absolute, 100 * std::max(error.worstShare, error.relative()));
}

} // namespace netwright

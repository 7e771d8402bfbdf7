#include "core/runtime/tensor_error.h"

#include "core/base/text.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace netwright {
namespace {

void widen(TensorError& error, const Tensor& a, const Tensor& b) {
    constexpr std::int64_t block = 1 << 14;
    // What a mask puts in both would hide any error beside it, and an index that is nearly right is wrong.
    constexpr double smallestMask = 1e9;
    const bool areIndices = a.element == ElementType::Int64 && b.element == ElementType::Int64;
    if (!isNumeric(a.element) || !isNumeric(b.element)) {
        if (a.element != b.element || a.strings != b.strings || a.packed() != b.packed())
            error.absolute = HUGE_VAL;
        return;
    }
    for (std::int64_t done = 0; done < a.elementCount(); done += block) {
        const std::int64_t count = std::min(block, a.elementCount() - done);
        for (const auto [x, y] : std::views::zip(readNumbers(a, done, count), readNumbers(b, done, count))) {
            if (std::isfinite(x) && std::isfinite(y)) {
                error.absolute = std::max(error.absolute, std::abs(x - y));
                if (!areIndices && (x != y || std::abs(x) < smallestMask))
                    error.magnitude = std::max({error.magnitude, std::abs(x), std::abs(y)});
            } else if (x != y && !(std::isnan(x) && std::isnan(y))) {
                error.absolute = HUGE_VAL;
            }
        }
    }
}

} // namespace

TensorError errorBetween(const Datum& a, const Datum& b) {
    const std::vector<TensorPtr> ours = a.tensors();
    const std::vector<TensorPtr> theirs = b.tensors();
    if (a.kind != b.kind || !std::ranges::equal(ours, theirs, {}, &Tensor::sizes, &Tensor::sizes))
        return {.absolute = HUGE_VAL, .shapesDiffer = true};
    TensorError error;
    for (const auto& [one, other] : std::views::zip(ours, theirs))
        widen(error, *one, *other);
    return error;
}

std::string describe(const TensorError& error) {
    return error.shapesDiffer           ? "another shape"
           : error.absolute == 0        ? "equal"
           : std::isinf(error.absolute) ? error.magnitude > 0 ? "not finite in the same places" : "different"
           : error.magnitude == 0       ? text("off by {:.0f}", error.absolute)
                                        : text("off by {:.3g} ({:.3g}%)", error.absolute, 100 * error.relative());
}

} // namespace netwright

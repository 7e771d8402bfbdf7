#include "core/runtime/gap.h"

#include "core/base/text.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace netwright {
namespace {

void widen(Gap& gap, const Tensor& a, const Tensor& b) {
    constexpr std::int64_t block = 1 << 14;
    // What a mask puts in both would hide any error beside it, and an index that is nearly right is wrong.
    constexpr double smallestMask = 1e9;
    const bool areIndices = a.element == ElementType::Int64 && b.element == ElementType::Int64;
    if (!isNumeric(a.element) || !isNumeric(b.element)) {
        if (a.element != b.element || a.strings != b.strings || a.packed() != b.packed())
            gap.absolute = HUGE_VAL;
        return;
    }
    for (std::int64_t done = 0; done < a.elementCount(); done += block) {
        const std::int64_t count = std::min(block, a.elementCount() - done);
        for (const auto [x, y] : std::views::zip(readNumbers(a, done, count), readNumbers(b, done, count))) {
            if (std::isfinite(x) && std::isfinite(y)) {
                gap.absolute = std::max(gap.absolute, std::abs(x - y));
                if (!areIndices && (x != y || std::abs(x) < smallestMask))
                    gap.magnitude = std::max({gap.magnitude, std::abs(x), std::abs(y)});
            } else if (x != y && !(std::isnan(x) && std::isnan(y))) {
                gap.absolute = HUGE_VAL;
            }
        }
    }
}

} // namespace

Gap gapBetween(const Datum& a, const Datum& b) {
    const std::vector<TensorPtr> ours = a.tensors();
    const std::vector<TensorPtr> theirs = b.tensors();
    if (a.kind != b.kind || !std::ranges::equal(ours, theirs, {}, &Tensor::sizes, &Tensor::sizes))
        return {.absolute = HUGE_VAL, .shapesDiffer = true};
    Gap gap;
    for (const auto& [one, other] : std::views::zip(ours, theirs))
        widen(gap, *one, *other);
    return gap;
}

std::string describe(const Gap& gap) {
    return gap.shapesDiffer           ? "another shape"
           : gap.absolute == 0        ? "equal"
           : std::isinf(gap.absolute) ? gap.magnitude > 0 ? "not finite in the same places" : "different"
           : gap.magnitude == 0       ? text("off by {:.0f}", gap.absolute)
                                      : text("off by {:.3g} ({:.3g}%)", gap.absolute, 100 * gap.relative());
}

} // namespace netwright

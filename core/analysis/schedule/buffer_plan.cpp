#include "core/analysis/schedule/buffer_plan.h"

#include "core/base/error.h"

#include <algorithm>

namespace netwright {

BufferPlan planBuffer(const Walkthrough& walkthrough, const std::stop_token& stop) {
    constexpr std::size_t mostValues = 10'000;
    std::vector<Walkthrough::Lifetime> lives(std::from_range, walkthrough.lifetimes());
    if (lives.size() > mostValues)
        refuse("There are {}, and a buffer is planned for up to {}.", countOf(lives, "value"), grouped(mostValues));
    std::ranges::stable_sort(lives, std::greater(), &Walkthrough::Lifetime::bytes);
    BufferPlan plan;
    std::vector<std::int64_t> changes(walkthrough.order().size() + 2);
    // The slots are kept by ascending offset.
    for (const Walkthrough::Lifetime& life : lives) {
        stopIfAsked(stop);
        std::int64_t offset = 0;
        for (const auto& [other, at] : plan.slots) {
            if (other.last < life.first || life.last < other.first)
                continue;
            if (at - offset >= life.bytes)
                break;
            offset = std::max(offset, at + other.bytes);
        }
        plan.slots.insert(std::ranges::upper_bound(plan.slots, offset, {}, &BufferPlan::Slot::offset), {life, offset});
        plan.bytes = std::max(plan.bytes, offset + life.bytes);
        plan.totalBytes += life.bytes;
        changes[life.first] += life.bytes;
        changes[life.last + 1] -= life.bytes;
    }
    for (std::int64_t alive = 0; const std::int64_t change : changes)
        plan.peakBytes = std::max(plan.peakBytes, alive += change);
    return plan;
}

std::string describe(const BufferPlan& plan) {
    return text("One buffer of {} holds values of {} in all. {}", humanBytes(plan.bytes), humanBytes(plan.totalBytes),
                plan.bytes == plan.peakBytes
                    ? "That is no more than is alive at the peak."
                    : text("At most {} are alive at once, so {} are lost to gaps.", humanBytes(plan.peakBytes),
                           humanBytes(plan.bytes - plan.peakBytes)));
}

} // namespace netwright

#pragma once

#include "core/analysis/schedule/walkthrough.h"

namespace netwright {

/// The values of an order packed into one buffer, in which two share space only if they are never alive together.
struct BufferPlan {
    struct Slot {
        Walkthrough::Lifetime life;
        std::int64_t offset = 0;
    };

    std::vector<Slot> slots;
    std::int64_t bytes = 0;
    /// The most that is alive at once, which no packing can go below; and all values together.
    std::int64_t peakBytes = 0;
    std::int64_t totalBytes = 0;
};

/// As runtimes plan: the largest value first, and each at the lowest offset that is free for its whole life. Refuses
/// more than 10,000 values.
BufferPlan planBuffer(const Walkthrough& walkthrough, const std::stop_token& stop = {});

std::string describe(const BufferPlan& plan);

} // namespace netwright

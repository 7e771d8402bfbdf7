#pragma once

#include "core/workers/worker_process.h"

namespace netwright {

/// Puts layout requests to worker processes, one for each core. A worker that dies or overruns is replaced, and its
/// request gets an empty answer. The call blocks, so the window makes it from a background thread.
struct LayoutWorkers {
    Path program = os::programFolder() / "netwright-layout";
    std::vector<std::string> arguments;
    std::chrono::milliseconds timeLimit{3000};

    std::vector<std::string> operator()(std::span<const std::string> requests, const std::stop_token& stop) const;
};

} // namespace netwright

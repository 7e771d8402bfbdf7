#pragma once

#include "core/workers/layout_workers.h"

#include <condition_variable>
#include <functional>
#include <future>
#include <thread>

namespace netwright {

/// Keeps one layout worker for the few pieces that an edit changes, since starting it takes longer than they do. More
/// requests go to workers of their own. It may be called from any thread.
class StandingLayoutWorker {
public:
    std::vector<std::string> operator()(std::span<const std::string> requests, const std::stop_token& stop);

private:
    void serve(const std::stop_token& ending);

    const LayoutWorkers m_workers;
    std::mutex m_turn;
    std::mutex m_handover;
    std::condition_variable_any m_hasTask;
    std::packaged_task<std::vector<std::string>(WorkerProcess&)> m_task;
    /// A worker ends with the thread that has started it.
    std::jthread m_thread{std::bind_front(&StandingLayoutWorker::serve, this)};
};

} // namespace netwright

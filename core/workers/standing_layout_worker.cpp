#include "core/workers/standing_layout_worker.h"

#include <utility>

namespace netwright {

std::vector<std::string> StandingLayoutWorker::operator()(std::span<const std::string> requests,
                                                          const std::stop_token& stop) {
    constexpr std::size_t mostRequests = 8;
    const std::unique_lock turn(m_turn, std::try_to_lock);
    if (!turn || requests.size() > mostRequests)
        return m_workers(requests, stop);
    decltype(m_task) task([&](WorkerProcess& process) {
        std::vector<std::string> answers;
        for (const std::string& request : requests)
            answers.push_back(process.ask(request, m_workers.timeLimit, stop).value_or(""));
        return answers;
    });
    std::future<std::vector<std::string>> answers = task.get_future();
    {
        const std::scoped_lock lock(m_handover);
        m_task = std::move(task);
    }
    m_hasTask.notify_one();
    return answers.get();
}

void StandingLayoutWorker::serve(const std::stop_token& ending) {
    WorkerProcess process(m_workers.program, m_workers.arguments);
    std::unique_lock lock(m_handover);
    while (m_hasTask.wait(lock, ending, [this] { return m_task.valid(); }))
        std::exchange(m_task, {})(process);
}

} // namespace netwright

#include "core/workers/layout_workers.h"

#include <atomic>
#include <future>

namespace netwright {

std::vector<std::string> LayoutWorkers::operator()(std::span<const std::string> requests,
                                                   const std::stop_token& stop) const {
    std::vector<std::string> answers(requests.size());
    std::atomic<std::size_t> next = 0;
    const auto serve = [&] {
        WorkerProcess process(program, arguments);
        for (std::size_t index = next++; index < requests.size(); index = next++)
            answers[index] = process.ask(requests[index], timeLimit, stop).value_or("");
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(std::thread::hardware_concurrency(), requests.size()))
        helpers.push_back(std::async(std::launch::async, serve));
    serve();
    for (std::future<void>& helper : helpers)
        helper.get();
    return answers;
}

} // namespace netwright

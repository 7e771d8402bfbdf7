#pragma once

#include "core/base/os.h"
#include "core/files/paths.h"

#include <chrono>
#include <expected>
#include <memory>
#include <stop_token>

namespace reproc {
class process;
}

namespace netwright {

/// A program that answers each message on its standard input with one on its standard output. It is started when it is
/// needed, and again after it has been lost. Calls must come from one thread, which it does not outlive.
class WorkerProcess {
public:
    /// Why there is no answer.
    struct Loss {
        enum class Cause { Exited, Signalled, TimedOut };
        Cause cause;
        /// The exit status or the signal.
        int number = 0;
    };

    WorkerProcess(const Path& program, const std::vector<std::string>& arguments);
    ~WorkerProcess();
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;

    /// Lets it get ready while the first request is being made. Both of these refuse if it cannot be started.
    void start();
    std::expected<std::string, Loss> ask(std::string_view request, std::chrono::milliseconds timeLimit,
                                         const std::stop_token& stop);

private:
    Loss end();

    std::vector<std::string> m_command;
    std::unique_ptr<reproc::process> m_process;
};

} // namespace netwright

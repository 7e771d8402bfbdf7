#pragma once

#include "core/runtime/runtime.h"
#include "core/workers/worker_process.h"

namespace netwright {

/// How runs are made.
struct RunOptions {
    bool optimize = false;
    std::int64_t budget = usualRunBudget;
    std::uint64_t seed = 0;
    bool asDeclared = false;
    /// Of custom operators. Loading one runs its code, so only the user names them, and never a file.
    std::vector<std::string> libraries;
    /// For each answer of the worker.
    std::chrono::milliseconds timeLimit = std::chrono::minutes(10);
    Path program = os::programFolder() / "netwright-run";
    std::vector<std::string> arguments;
    std::shared_ptr<const SampleReading> samples;
};

/// The process that ONNX Runtime runs in, for one job. Calls block, and must come from the thread that made it.
class RunWorker {
public:
    explicit RunWorker(
        const RunOptions& options, const std::stop_token& stop = {},
        std::function<void(double)> progress = [](double) {});

    /// For a caller that is sure to run something: the worker gets ready while the request is being made.
    void warmUp() { m_process.start(); }
    const Runtime& runtime() const { return m_runtime; }

private:
    std::string ask(std::string_view request, const std::stop_token& stop);

    std::chrono::milliseconds m_timeLimit;
    WorkerProcess m_process;
    Runtime m_runtime;
};

} // namespace netwright

#pragma once

#include "core/runtime/runtime.h"

#include <QProcess>

#include <chrono>

namespace netwright {

/// How runs are made.
struct RunOptions {
    bool optimize = false;
    std::int64_t budget = usualRunBudget;
    /// For each answer of the worker.
    std::chrono::milliseconds timeLimit = std::chrono::minutes(10);
    /// By default, netwright-run beside the running program.
    QString program;
    QStringList arguments;
};

/// The process that ONNX Runtime runs in, for one job. It starts at once, to get ready while the request is being made,
/// and again after it has died. Calls block, and must come from the thread that made it.
class RunWorker {
public:
    explicit RunWorker(
        RunOptions options, const std::stop_token& stop = {}, std::function<void(double)> progress = [](double) {});
    ~RunWorker();
    RunWorker(const RunWorker&) = delete;
    RunWorker& operator=(const RunWorker&) = delete;

    const Runtime& runtime() const { return m_runtime; }

private:
    std::string ask(std::string_view request, const std::stop_token& stop);
    void start();
    void terminate();
    RunFailure loss() const;

    RunOptions m_options;
    QProcess m_process;
    Runtime m_runtime;
};

} // namespace netwright

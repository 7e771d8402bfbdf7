#include "core/workers/run_worker.h"

#include <csignal>

namespace netwright {

RunWorker::RunWorker(const RunOptions& options, const std::stop_token& stop, std::function<void(double)> progress)
    : m_timeLimit(options.timeLimit), m_process(options.program, options.arguments),
      m_runtime{std::bind_front(&RunWorker::ask, this),
                options.optimize,
                options.budget,
                stop,
                std::move(progress),
                options.seed,
                options.asDeclared} {
    m_runtime.samples = options.samples;
    for (const std::string& library : options.libraries) {
        if (!std::filesystem::is_regular_file(library))
            refuse("There is no library of custom operators at '{}'.", library);
        // A bare name would be looked for among the system's libraries.
        m_runtime.libraries.push_back(std::filesystem::absolute(library).string());
    }
}

std::string RunWorker::ask(std::string_view request, const std::stop_token& stop) {
    auto answer = m_process.ask(request, m_timeLimit, stop);
    if (answer)
        return std::move(*answer);
    using enum WorkerProcess::Loss::Cause;
    const auto [cause, number] = answer.error();
    if (cause == TimedOut)
        throw RunFailure(text("ONNX Runtime gave no answer in {:g} s, and was stopped.",
                              std::chrono::duration<double>(m_timeLimit).count()),
                         {}, RunFailure::Cause::Exhaustion);
    if (cause == Exited)
        throw RunFailure(text("ONNX Runtime ended without an answer, with status {}.", number));
    if (number == SIGKILL)
        throw RunFailure("The system stopped ONNX Runtime, most likely because memory ran out.", {},
                         RunFailure::Cause::Exhaustion);
    throw RunFailure(text("ONNX Runtime crashed: {}.", lowercase(os::describeSignal(number))));
}

} // namespace netwright

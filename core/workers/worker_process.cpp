#include "core/workers/worker_process.h"

#include "core/base/error.h"
#include "core/base/framing.h"

#include <reproc++/reproc.hpp>

namespace netwright {

WorkerProcess::WorkerProcess(const Path& program, const std::vector<std::string>& arguments)
    : m_command{program.string()} {
    m_command.append_range(arguments);
}

WorkerProcess::~WorkerProcess() = default;

void WorkerProcess::start() {
    if (m_process)
        return;
    reproc::options options;
    options.redirect.err.type = reproc::redirect::discard;
    options.stop.first = {reproc::stop::kill, reproc::infinite};
    options.nonblocking = true;
    auto process = std::make_unique<reproc::process>();
    std::error_code error;
    os::startWorker([&] { error = process->start(m_command, options); });
    if (error)
        refuse("The program '{}' cannot be started: {}. Build or install Netwright again.", m_command.front(),
               error.message());
    m_process = std::move(process);
}

WorkerProcess::Loss WorkerProcess::end() {
    // reproc adds this to a signal's number, as shells do.
    constexpr int signalled = 128;
    const int status =
        m_process->stop({{reproc::stop::wait, reproc::milliseconds(1000)}, {reproc::stop::kill, reproc::infinite}})
            .first;
    m_process.reset();
    return status > signalled ? Loss{Loss::Cause::Signalled, status - signalled} : Loss{Loss::Cause::Exited, status};
}

std::expected<std::string, WorkerProcess::Loss>
WorkerProcess::ask(std::string_view request, std::chrono::milliseconds timeLimit, const std::stop_token& stop) {
    constexpr reproc::milliseconds pollInterval(20);
    constexpr std::size_t mostAtOnce = 1 << 16;
    start();
    const auto deadline = std::chrono::steady_clock::now() + timeLimit;
    // Whenever the pipe is ready, `move` passes some bytes through it and says how many.
    const auto transfer = [&](int event, std::size_t count, const auto& move) -> std::optional<Loss> {
        for (std::size_t done = 0; done < count;) {
            if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
                m_process.reset();
                stopIfAsked(stop);
                return Loss{Loss::Cause::TimedOut};
            }
            const auto [moved, error] = move(done, std::min(count - done, mostAtOnce));
            if (!error)
                done += moved;
            else if (error == std::errc::operation_would_block || error == std::errc::interrupted)
                m_process->poll(event, pollInterval);
            else
                return end();
        }
        return std::nullopt;
    };
    const auto send = [&](std::string_view bytes) {
        return transfer(reproc::event::in, bytes.size(), [&](std::size_t at, std::size_t count) {
            return m_process->write(reinterpret_cast<const std::uint8_t*>(bytes.data() + at), count);
        });
    };
    std::string answer;
    // Memory is taken as the bytes come, since a worker that has gone wrong can state any length.
    const auto receive = [&](std::size_t length) {
        return transfer(reproc::event::out, length, [&](std::size_t at, std::size_t count) {
            answer.resize(at + count);
            return m_process->read(reproc::stream::out, reinterpret_cast<std::uint8_t*>(answer.data() + at), count);
        });
    };
    const std::optional<Loss> loss = send(encodeLength(request.size()))
                                         .or_else([&] { return send(request); })
                                         .or_else([&] { return receive(lengthBytes); })
                                         .or_else([&] { return receive(decodeLength(std::exchange(answer, {}))); });
    if (loss)
        return std::unexpected(*loss);
    return answer;
}

} // namespace netwright

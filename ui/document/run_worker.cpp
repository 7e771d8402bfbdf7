#include "ui/document/run_worker.h"

#include <QCoreApplication>
#include <QDeadlineTimer>

#include <csignal>
#include <cstring>

namespace netwright {

RunWorker::RunWorker(RunOptions options, const std::stop_token& stop, std::function<void(double)> progress)
    : m_options(std::move(options)), m_runtime{std::bind_front(&RunWorker::ask, this), m_options.optimize,
                                               m_options.budget, stop, std::move(progress)} {
    m_process.setStandardErrorFile(QProcess::nullDevice());
    start();
}

RunWorker::~RunWorker() {
    terminate();
}

void RunWorker::start() {
    const QString path =
        m_options.program.isEmpty() ? QCoreApplication::applicationDirPath() + "/netwright-run" : m_options.program;
    m_process.start(path, m_options.arguments);
    if (!m_process.waitForStarted())
        refuse("The program that runs models, '{}', cannot be started. Build or install Netwright again.",
               path.toStdString());
}

void RunWorker::terminate() {
    m_process.kill();
    m_process.waitForFinished();
}

RunFailure RunWorker::loss() const {
    if (m_process.exitStatus() == QProcess::NormalExit)
        return RunFailure(text("ONNX Runtime ended without an answer, with status {}.", m_process.exitCode()));
    // After a crash, the exit code is the signal.
    if (m_process.exitCode() == SIGKILL)
        return RunFailure("The system stopped ONNX Runtime, most likely because memory ran out.", {},
                          RunFailure::Cause::Exhaustion);
    return RunFailure(text("ONNX Runtime crashed: {}.", lowercase(::strsignal(m_process.exitCode()))));
}

std::string RunWorker::ask(std::string_view request, const std::stop_token& stop) {
    constexpr int pollMilliseconds = 20;
    if (m_process.state() != QProcess::Running)
        start();
    m_process.write(encodeLength(request.size()).data(), lengthBytes);
    m_process.write(request.data(), std::ssize(request));
    const QDeadlineTimer deadline(m_options.timeLimit);
    const auto take = [&](std::size_t count) {
        std::string bytes;
        bytes.reserve(std::min<std::size_t>(count, m_options.budget));
        while (bytes.size() < count) {
            if (stop.stop_requested() || deadline.hasExpired())
                terminate();
            stopIfAsked(stop);
            if (deadline.hasExpired())
                throw RunFailure(text("ONNX Runtime gave no answer in {:g} s, and was stopped.",
                                      std::chrono::duration<double>(m_options.timeLimit).count()),
                                 {}, RunFailure::Cause::Exhaustion);
            if (m_process.bytesAvailable() == 0 && !m_process.waitForReadyRead(pollMilliseconds) &&
                m_process.state() != QProcess::Running)
                throw loss();
            const QByteArray block =
                m_process.read(std::min<qint64>(m_process.bytesAvailable(), static_cast<qint64>(count - bytes.size())));
            bytes.append(block.constData(), block.size());
        }
        return bytes;
    };
    return take(decodeLength(take(lengthBytes)));
}

} // namespace netwright

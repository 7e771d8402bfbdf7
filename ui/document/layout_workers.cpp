#include "ui/document/layout_workers.h"

#include "core/base/error.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QProcess>

#include <atomic>
#include <thread>

namespace netwright {
namespace {

void terminate(QProcess& process) {
    process.kill();
    process.waitForFinished();
}

std::string ask(QProcess& process, const std::string& request, std::chrono::milliseconds timeLimit,
                const std::stop_token& stop) {
    constexpr int pollMilliseconds = 20;
    process.write(QByteArray::fromStdString(request) + '\n');
    const QDeadlineTimer deadline(timeLimit);
    while (!process.canReadLine() && process.state() == QProcess::Running && !deadline.hasExpired() &&
           !stop.stop_requested())
        process.waitForReadyRead(pollMilliseconds);
    if (process.canReadLine())
        return process.readLine().trimmed().toStdString();
    terminate(process);
    return "";
}

} // namespace

std::vector<std::string> LayoutWorkers::operator()(std::span<const std::string> requests,
                                                   const std::stop_token& stop) const {
    const QString path = program.isEmpty() ? QCoreApplication::applicationDirPath() + "/netwright-layout" : program;
    std::vector<std::string> answers(requests.size());
    std::atomic<std::size_t> next = 0;
    std::atomic<bool> unstartable = false;
    const auto serve = [&] {
        QProcess process;
        process.setStandardErrorFile(QProcess::nullDevice());
        for (std::size_t index = next++; index < requests.size() && !stop.stop_requested() && !unstartable;
             index = next++) {
            if (process.state() != QProcess::Running) {
                process.start(path, arguments);
                unstartable = unstartable || !process.waitForStarted();
            }
            if (!unstartable)
                answers[index] = ask(process, requests[index], timeLimit, stop);
        }
        terminate(process);
    };
    {
        std::vector<std::jthread> helpers;
        while (helpers.size() + 1 < std::min<std::size_t>(std::thread::hardware_concurrency(), requests.size()))
            helpers.emplace_back(serve);
        serve();
    }
    if (unstartable)
        refuse("The layout program '{}' cannot be started. Build or install Netwright again.", path.toStdString());
    return answers;
}

} // namespace netwright

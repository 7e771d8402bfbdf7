#include "core/base/error.h"
#include "tests/bench/bench.h"

#include <csignal>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace netwright::bench {

void evict(const Path& file) {
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    const bool evicted =
        descriptor >= 0 && fdatasync(descriptor) == 0 && posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED) == 0;
    close(descriptor);
    if (!evicted)
        refuse("'{}' cannot be dropped from the cache.", file.string());
}

Usage measure(std::vector<std::string> command, std::chrono::seconds limit, const Path& output) {
    std::vector<char*> arguments;
    for (std::string& word : command)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644);

    const auto start = std::chrono::steady_clock::now();
    pid_t child = 0;
    const int error = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        refuse("'{}' cannot be started.", command.front());
    Usage cost;
    int status = 0;
    rusage usage{};
    while (wait4(child, &status, WNOHANG, &usage) == 0) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        if (std::chrono::steady_clock::now() - start > limit && std::exchange(cost.finished, false))
            kill(child, SIGKILL);
    }
    const bool foundSomething =
        Path(command.front()).filename() == "netwright" && WIFEXITED(status) && WEXITSTATUS(status) == 1;
    if (cost.finished && status != 0 && !foundSomething)
        refuse("'{}' failed.", joined(command, " "));
    cost.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    cost.megabytes = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
    return cost;
}

} // namespace netwright::bench

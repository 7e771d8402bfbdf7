#include "core/workers/user_command.h"

#include "core/base/error.h"

#include <reproc++/reproc.hpp>

namespace netwright {

std::optional<int> runUserCommand(const std::vector<std::string>& words, std::chrono::milliseconds timeLimit) {
    reproc::options options;
    options.redirect.discard = true;
    options.stop.first = {reproc::stop::kill, reproc::infinite};
    reproc::process process;
    if (const std::error_code error = process.start(words, options))
        refuse("The command '{}' cannot be started: {}.", words.front(), error.message());
    const auto [status, error] =
        process.wait(reproc::milliseconds(std::min<std::int64_t>(timeLimit.count(), INT32_MAX)));
    return error ? std::nullopt : std::optional(status);
}

} // namespace netwright

#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace netwright {

/// Runs a program with these arguments and no shell, and drops what it prints. Returns its exit status, 128 plus a
/// signal's number, or nothing if it had to be stopped. Refuses one that cannot be started.
std::optional<int> runUserCommand(const std::vector<std::string>& words, std::chrono::milliseconds timeLimit);

} // namespace netwright

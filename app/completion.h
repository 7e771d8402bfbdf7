#pragma once

#include "app/command.h"

#include <span>

namespace netwright {

/// What the last of some words may go on to be, for a shell. Nothing where a file is wanted.
std::vector<std::string> completionsOf(const std::vector<Command>& commands, std::span<const std::string> words);

} // namespace netwright

#pragma once

#include <cstdint>
#include <string_view>

/// XXH3, which is the same in every build, so its values may be stored.
namespace netwright {

std::uint64_t hashOf(std::string_view bytes);
/// The order of the two matters.
std::uint64_t mixed(std::uint64_t first, std::uint64_t second);

} // namespace netwright

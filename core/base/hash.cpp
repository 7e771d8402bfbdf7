#include "core/base/hash.h"

#include <xxhash.h>

#include <array>

namespace netwright {

std::uint64_t hashOf(std::string_view bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

std::uint64_t mixed(std::uint64_t first, std::uint64_t second) {
    const std::array both{first, second};
    return XXH3_64bits(both.data(), sizeof both);
}

} // namespace netwright

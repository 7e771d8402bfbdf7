#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <istream>
#include <optional>
#include <ostream>
#include <string>

/// On a pipe to or from a worker, each message follows its length.
namespace netwright {

constexpr std::size_t lengthBytes = 8;

inline std::string encodeLength(std::size_t length) {
    const std::uint64_t wide = length;
    return {reinterpret_cast<const char*>(&wide), lengthBytes};
}

inline std::size_t decodeLength(std::string_view bytes) {
    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), std::min(lengthBytes, bytes.size()));
    return length;
}

/// Nothing once the other side has gone.
inline std::optional<std::string> receiveMessage(std::istream& in) {
    std::string message(lengthBytes, '\0');
    if (!in.read(message.data(), lengthBytes))
        return std::nullopt;
    message.resize(decodeLength(message));
    return in.read(message.data(), std::ssize(message)) ? std::optional(std::move(message)) : std::nullopt;
}

inline void sendMessage(std::ostream& out, std::string_view message) {
    out << encodeLength(message.size()) << message << std::flush;
}

} // namespace netwright

#pragma once

#include "core/base/text.h"

#include <stdexcept>
#include <stop_token>

namespace netwright {

/// A request that cannot be met. The message is for the user: it names the cause and the things involved.
class Refusal : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(std::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
    throw Refusal(text(pattern, arguments...));
}

/// Unwinds work whose result is no longer wanted.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "Cancelled."; }
};

inline void stopIfAsked(const std::stop_token& stop) {
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace netwright

#include "core/runtime/runtime_error_text.h"

#include "core/base/text.h"

#include <algorithm>

namespace netwright {
namespace {

/// Past the bracket that closes the one at the start.
std::string_view afterBrackets(std::string_view rest, char open, char close) {
    int depth = 0;
    for (std::size_t at = 0; at < rest.size(); ++at) {
        depth += rest[at] == open ? 1 : rest[at] == close ? -1 : 0;
        if (depth == 0)
            return trimmed(rest.substr(at + 1));
    }
    return rest;
}

/// What follows "file.cc:12 ": a function's name or its signature, perhaps a failed condition, and the reason.
std::string_view reasonIn(std::string_view rest) {
    constexpr std::string_view failed = " was false. ";
    const std::size_t bracket = rest.find('(');
    if (bracket == std::string_view::npos || !rest.substr(0, bracket).contains("::"))
        return rest.substr(rest.find(' ') + 1);
    rest = afterBrackets(rest.substr(bracket), '(', ')');
    if (rest.starts_with("const "))
        rest.remove_prefix(6);
    if (rest.starts_with("[with "))
        rest = afterBrackets(rest, '[', ']');
    const std::size_t end = rest.find(failed);
    return end == std::string_view::npos ? rest : rest.substr(end + failed.size());
}

} // namespace

bool isOutOfMemory(const std::string& message) {
    return message.contains("bad_alloc") || message.contains("Failed to allocate memory");
}

std::string runtimeErrorText(std::string message) {
    constexpr std::string_view status = "Status Message: ";
    constexpr std::string_view inNode = "Non-zero status code returned while running ";
    if (isOutOfMemory(message))
        return "There is not enough memory.";
    // The caller names the node, and those around it.
    while (message.starts_with(inNode) && message.contains(status))
        message.erase(0, message.find(status) + status.size());
    message =
        replaced(replaced(replaced(message, inNode, "In the "), " node. Name:", " node "), " Status Message:", ":");
    for (const std::string_view ending : {".cc:", ".cpp:", ".h:"})
        if (const std::size_t at = message.find(ending); at != std::string::npos) {
            const std::size_t start = message.rfind(' ', at) + 1;
            const std::size_t end = std::min(message.find(' ', at), message.size() - 1) + 1;
            message = message.substr(0, start) + std::string(reasonIn(std::string_view(message).substr(end)));
        }
    for (const std::string_view noise :
         {"Fatal error: ", "Exception during initialization: ", "This is an invalid model. "})
        message = replaced(message, noise, "");
    message = trimmed(replaced(message, "\n", " "));
    return message.ends_with('.') ? message : message + ".";
}

} // namespace netwright

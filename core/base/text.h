#pragma once

#include <cstdint>
#include <format>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace netwright {

std::string formatErased(std::string_view pattern, std::format_args arguments);

/// std::format, with the formatting engine compiled once instead of in every source file.
template <class... Arguments>
std::string text(std::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
    return formatErased(pattern.get(), std::make_format_args(arguments...));
}

std::string joined(std::span<const std::string> parts, std::string_view separator);

/// "a, b and c", or "a, b and 7 more" past `most` items.
std::string listed(std::span<const std::string> items, std::size_t most = 12);

/// The parts between separators, trimmed, without the empty ones.
std::vector<std::string> split(std::string_view whole, char separator);

std::string_view trimmed(std::string_view whole);
std::string_view withoutByteOrderMark(std::string_view whole);
/// From the first line that is neither blank nor starts with #.
std::string_view withoutLeadingComments(std::string_view whole);
/// Whether bytes hold no control codes but those of tabs and line ends.
bool looksLikeText(std::string_view bytes);
std::string lowercase(std::string_view whole);
std::string replaced(std::string whole, std::string_view what, std::string_view with);
/// `*` stands for anything.
bool fitsWildcard(std::string_view pattern, std::string_view subject);

/// "1,234,567", whatever the locale.
std::string grouped(std::int64_t number);

/// "1 node", "2,048 nodes".
std::string counted(std::int64_t number, std::string_view noun);

template <class Items>
std::string countOf(const Items& items, std::string_view noun) {
    return counted(static_cast<std::int64_t>(items.size()), noun);
}

/// "812 bytes", "4.8 MB", in powers of 1,000.
std::string humanBytes(std::int64_t bytes);

/// " Did you mean 'x'?" if a candidate is a slip of the finger away from `wanted`, else nothing.
std::string suggestion(std::string_view wanted, std::span<const std::string> candidates);

} // namespace netwright

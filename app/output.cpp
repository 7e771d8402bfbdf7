#include "app/output.h"

#include "core/base/error.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <ranges>

namespace netwright {
namespace {

/// U+0080 to U+009F, which terminals obey as they do escape sequences.
bool startsWideControl(std::string_view utf8, std::size_t at) {
    return utf8[at] == '\xc2' && at + 1 < utf8.size() && (utf8[at + 1] & 0xe0) == 0x80;
}

std::string printable(std::string_view raw, bool keepLines) {
    std::string safe(raw);
    const auto isControl = [&](unsigned char byte) {
        return (byte < ' ' || byte == 0x7f) && !(keepLines && byte == '\n');
    };
    std::ranges::replace_if(safe, isControl, ' ');
    for (std::size_t at = 0; at < safe.size(); ++at)
        if (startsWideControl(safe, at))
            safe.replace(at, 2, " ");
    return safe;
}

std::size_t characters(std::string_view utf8) {
    return static_cast<std::size_t>(std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

} // namespace

void printLine(std::string_view line) {
    std::cout << printable(line, false) << '\n';
}

void printError(std::string_view message) {
    std::cerr << "netwright: " << printable(message, true) << '\n';
}

void printJson(const Json& json) {
    const std::string plain = json.dump(2, ' ', false, Json::error_handler_t::replace);
    const bool needsEscapes = std::ranges::any_of(std::views::iota(0UZ, plain.size()),
                                                  [&](std::size_t at) { return startsWideControl(plain, at); });
    std::cout << (needsEscapes ? json.dump(2, ' ', true, Json::error_handler_t::replace) : plain) << '\n';
}

void finishOutput() {
    if (!std::cout.flush())
        refuse("Standard output cannot be written: {}.", std::generic_category().message(errno));
}

void printTable(std::string_view heading, const Rows& rows) {
    // One very long name should not push all other rows apart.
    constexpr std::size_t widestColumn = 60;
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::min(widestColumn, std::max(widths[column], characters(row[column])));
    }
    if (!heading.empty() && !rows.empty())
        std::cout << '\n' << heading << '\n';
    for (const auto& row : rows) {
        std::string line = heading.empty() ? "" : "  ";
        for (std::size_t column = 0; column < row.size(); ++column)
            line +=
                row[column] + std::string(widths[column] - std::min(widths[column], characters(row[column])) + 2, ' ');
        printLine(line.substr(0, line.find_last_not_of(' ') + 1));
    }
}

} // namespace netwright

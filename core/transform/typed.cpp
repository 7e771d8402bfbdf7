#include "core/transform/typed.h"

#include "core/base/error.h"
#include "core/base/numbers.h"

#include <algorithm>
#include <ranges>

namespace netwright {

std::vector<std::int64_t> parseIntegers(std::string typed, std::string_view name) {
    constexpr std::int64_t longestRange = 10'000'000;
    std::erase_if(typed, [](char letter) { return letter == '[' || letter == ']'; });
    std::vector<std::int64_t> numbers;
    for (const std::string_view part : split(typed, ',')) {
        const std::size_t dash = part.find('-', 1);
        const auto first = parseInteger(trimmed(part.substr(0, dash)));
        const auto last = dash == std::string_view::npos ? first : parseInteger(trimmed(part.substr(dash + 1)));
        if (!first || !last || *first < 0 || *last < *first || *last - *first > longestRange - std::ssize(numbers) ||
            *last == INT64_MAX)
            refuse("'{}' takes whole numbers and ranges, such as 0, 3, 8-15, not '{}'.", name, part);
        numbers.append_range(std::views::iota(*first, *last + 1));
    }
    return numbers;
}

double parseReal(std::string_view typed, std::string_view name) {
    std::string digits(trimmed(typed));
    const bool percent = digits.ends_with('%');
    digits = trimmed(digits.substr(0, digits.size() - (percent ? 1 : 0)));
    if (const std::size_t comma = digits.find(','); comma != std::string::npos && comma + 4 == digits.size() &&
                                                    digits.find_first_of("123456789") < comma &&
                                                    digits.find_first_of("eE") == std::string::npos)
        refuse("The comma in '{}' could mark thousands or decimals. Write {} or {}.", typed, replaced(digits, ",", ""),
               replaced(digits, ",", "."));
    std::ranges::replace(digits, ',', '.');
    const std::optional<double> number = parseNumber(digits);
    if (!number)
        refuse("'{}' must be a number, such as 0.5, not '{}'.", name, typed);
    return percent ? *number / 100 : *number;
}

std::vector<std::string> parseSizes(std::string_view typed) {
    std::string list(trimmed(typed));
    if (list.starts_with('[') && list.ends_with(']'))
        list = list.substr(1, list.size() - 2);
    std::erase(list, '"');
    list = replaced(list, "×", ",");
    if (list.find_first_not_of("0123456789x? ") == std::string::npos && list != "x")
        std::ranges::replace(list, 'x', ',');
    for (int depth = 0; char& letter : list) {
        depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
        letter = letter == ',' && depth == 0 ? '\n' : letter;
    }
    return list == "scalar" ? std::vector<std::string>() : split(list, '\n');
}

Dim parseSize(std::string_view typed) {
    const std::string_view size = trimmed(typed);
    const std::optional<std::int64_t> number = parseInteger(size);
    if (size.empty() || size == "?" || number == -1)
        return {};
    if (number ? *number < 0 : size.find_first_not_of("0123456789.-") == std::string_view::npos)
        refuse("A dimension is a whole number, a name or ?, not {}.", size);
    return number ? Dim{number} : Dim{.name = std::string(size)};
}

std::vector<std::string> spellSizes(const Shape& shape) {
    std::vector<std::string> sizes;
    for (const Dim& dim : shape)
        sizes.push_back(dim.size ? std::to_string(*dim.size) : dim.known() && !dim.isMadeUp() ? dim.name : "?");
    return sizes;
}

} // namespace netwright

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::ranges::iota(row, std::size_t{0});
    std::vector<std::size_t> last = row;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const std::vector<std::size_t> beforeLast = std::exchange(last, row);
        row[0] = i + 1;
        for (std::size_t j = 0; j < b.size(); ++j) {
            row[j + 1] = std::min({last[j + 1] + 1, row[j] + 1, last[j] + (a[i] == b[j] ? 0 : 1)});
            // Two letters that are swapped are one slip.
            if (i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j])
                row[j + 1] = std::min(row[j + 1], beforeLast[j - 1] + 1);
        }
    }
    return row.back();
}

} // namespace

std::string formatErased(std::string_view pattern, std::format_args arguments) {
    return std::vformat(pattern, arguments);
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
    std::string whole;
    for (const std::string& part : parts) {
        if (&part != parts.data())
            whole += separator;
        whole += part;
    }
    return whole;
}

std::string listed(std::span<const std::string> items, std::size_t most) {
    if (items.size() < 2)
        return joined(items, "");
    if (items.size() > most)
        return text("{} and {} more", joined(items.first(most), ", "), items.size() - most);
    return joined(items.first(items.size() - 1), ", ") + " and " + items.back();
}

std::vector<std::string> split(std::string_view whole, char separator) {
    std::vector<std::string> parts;
    for (const auto range : std::views::split(whole, separator))
        if (const std::string_view part = trimmed(std::string_view(range)); !part.empty())
            parts.emplace_back(part);
    return parts;
}

std::string_view trimmed(std::string_view whole) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = whole.find_first_not_of(blanks);
    return first == std::string_view::npos ? "" : whole.substr(first, whole.find_last_not_of(blanks) - first + 1);
}

std::string_view withoutByteOrderMark(std::string_view whole) {
    return whole.starts_with("\xef\xbb\xbf") ? whole.substr(3) : whole;
}

std::string_view withoutLeadingComments(std::string_view whole) {
    whole = trimmed(withoutByteOrderMark(whole));
    while (whole.starts_with('#'))
        whole = trimmed(whole.substr(std::min(whole.size(), whole.find('\n'))));
    return whole;
}

bool looksLikeText(std::string_view bytes) {
    return std::ranges::none_of(
        bytes, [](unsigned char byte) { return byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n'; });
}

std::string lowercase(std::string_view whole) {
    std::string lower(whole);
    for (char& letter : lower)
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    return lower;
}

std::string grouped(std::int64_t number) {
    std::string digits = std::to_string(number);
    const std::size_t sign = number < 0 ? 1 : 0;
    for (std::size_t end = digits.size(); end > sign + 3; end -= 3)
        digits.insert(end - 3, 1, ',');
    return digits;
}

std::string counted(std::int64_t number, std::string_view noun) {
    return text("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string humanBytes(std::int64_t bytes) {
    if (bytes < 1000)
        return counted(bytes, "byte");
    constexpr std::array units{"kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = static_cast<double>(bytes) / 1000;
    std::size_t unit = 0;
    for (; amount >= 999.95; ++unit)
        amount /= 1000;
    return text("{:.1f} {}", amount, units.at(unit));
}

std::string suggestion(std::string_view wanted, std::span<const std::string> candidates) {
    constexpr std::size_t longestCompared = 200;
    if (wanted.size() > longestCompared)
        return "";
    const std::string lower = lowercase(wanted);
    std::size_t limit = std::min<std::size_t>(2, wanted.size() / 3) + 1;
    const std::string* best = nullptr;
    for (const std::string& candidate : candidates) {
        if (std::max(candidate.size(), wanted.size()) - std::min(candidate.size(), wanted.size()) >= limit)
            continue;
        if (const std::size_t distance = editDistance(lower, lowercase(candidate)); distance < limit) {
            limit = distance;
            best = &candidate;
        }
    }
    return best ? text(" Did you mean '{}'?", *best) : "";
}

bool fitsWildcard(std::string_view pattern, std::string_view subject) {
    const std::size_t firstStar = pattern.find('*');
    if (firstStar == std::string_view::npos)
        return subject == pattern;
    if (!subject.starts_with(pattern.substr(0, firstStar)))
        return false;
    subject.remove_prefix(firstStar);
    pattern.remove_prefix(firstStar + 1);
    for (std::size_t star = pattern.find('*'); star != std::string_view::npos; star = pattern.find('*')) {
        const std::size_t found = subject.find(pattern.substr(0, star));
        if (found == std::string_view::npos)
            return false;
        subject.remove_prefix(found + star);
        pattern.remove_prefix(star + 1);
    }
    return subject.ends_with(pattern);
}

std::string replaced(std::string whole, std::string_view what, std::string_view with) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = whole.find(what); at != std::string::npos; at = whole.find(what, done)) {
        result.append(whole, done, at - done).append(with);
        done = at + what.size();
    }
    if (done == 0)
        return whole;
    result.append(whole, done);
    return result;
}

} // namespace netwright

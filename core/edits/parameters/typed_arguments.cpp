#include "core/edits/parameters/typed_arguments.h"

#include "core/base/error.h"
#include "core/edits/parameters/json_arguments.h"
#include "core/transform/typed.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// "a=1,b=2,3" is a=1 and b=2,3: a part with no sign continues the one before.
std::vector<std::pair<std::string, std::string>> splitPairs(std::string_view word, std::string_view name) {
    std::vector<std::pair<std::string, std::string>> pairs;
    for (const std::string_view part : split(word, ',')) {
        if (const std::size_t sign = part.find('='); sign != std::string_view::npos)
            pairs.emplace_back(trimmed(part.substr(0, sign)), trimmed(part.substr(sign + 1)));
        else if (!pairs.empty())
            pairs.back().second += "," + std::string(part);
        else
            refuse("'{}' takes NAME=VALUE or a JSON object, not '{}'.", name, word);
    }
    return pairs;
}

template <class Map, class Parse>
Map parseMap(std::span<const std::string> words, std::string_view name, Map (*fromJson)(const Json&, std::string_view),
             Parse parse) {
    Map map;
    for (const std::string& word : words) {
        if (trimmed(word).starts_with('{')) {
            map.insert_range(fromJson(parseJson(word), name));
            continue;
        }
        for (const auto& [key, value] : splitPairs(word, name))
            if (!map.emplace(key, parse(value)).second)
                refuse("'{}' is given twice in '{}'.", key, name);
    }
    return map;
}

} // namespace

std::vector<std::string> parseList(std::span<const std::string> words) {
    std::vector<std::string> items;
    for (const std::string& word : words)
        items.append_range(trimmed(word).starts_with("[\"") || trimmed(word) == "[]"
                               ? asList(parseJson(word), word, asText)
                               : split(word, ','));
    return items;
}

std::vector<std::string> parseInputs(std::span<const std::string> words) {
    std::vector<std::string> items;
    for (const std::string& word : words) {
        if (trimmed(word).starts_with("[\"") || trimmed(word) == "[]") {
            items.append_range(asList(parseJson(word), word, asInput));
            continue;
        }
        bool isOpen = false;
        for (const std::string& part : split(word, ',')) {
            isOpen ? void(items.back() += "," + part) : items.push_back(part);
            const std::string_view item = std::string_view(items.back()).substr(items.back().starts_with('=') ? 1 : 0);
            isOpen = (item.starts_with('[') && !item.ends_with(']')) || (item.starts_with('{') && !item.ends_with('}'));
        }
    }
    return items;
}

std::optional<AttributeValue> constantIn(std::string_view input, bool mayBeBare) {
    if (!input.starts_with('=') && !mayBeBare)
        return std::nullopt;
    const std::string_view typed = trimmed(input.substr(input.starts_with('=') ? 1 : 0));
    if (const std::optional<double> number = parseNumber(typed); number && !parseInteger(typed))
        return *number;
    if (!Json::accept(typed) || typed.starts_with('"') || typed == "null")
        return std::nullopt;
    AttributeValue constant = asLiteral(parseJson(std::string(typed)), typed);
    // JSON spells infinities as words, so a list of nothing else looks like text.
    const auto* words = std::get_if<std::vector<std::string>>(&constant);
    if (!words ||
        !std::ranges::all_of(*words, [](const std::string& word) { return nonFiniteNamed(word).has_value(); }))
        return constant;
    return std::vector(std::from_range,
                       *words | std::views::transform([](const std::string& word) { return *nonFiniteNamed(word); }));
}

NameMap parseSizeMap(std::span<const std::string> words, std::string_view name) {
    return parseMap(words, name, asSizeMap, std::identity());
}

NameMap parsePairs(std::span<const std::string> words, std::string_view name) {
    return parseMap(words, name, asNameMap, std::identity());
}

Literals parseAttributes(std::span<const std::string> words, std::string_view name) {
    return parseMap(words, name, asLiterals, std::bind_back(parseLiteral, AttributeKind::None));
}

AttributeValue parseLiteral(std::string_view typed, AttributeKind kind) {
    if (kind == AttributeKind::Text)
        return std::string(typed);
    if (kind == AttributeKind::Real && typed.contains(','))
        return parseReal(typed, "The value");
    for (const std::string& candidate : {std::string(typed), "[" + std::string(typed) + "]"})
        if (Json::accept(candidate))
            return asLiteral(parseJson(candidate), typed);
    return kind == AttributeKind::Texts ? AttributeValue(split(typed, ',')) : std::string(trimmed(typed));
}

std::string formatList(std::span<const std::string> items) {
    const auto isPlain = [](const std::string& item) {
        return !item.empty() && !item.contains(',') && trimmed(item) == item && !item.starts_with('[');
    };
    if (std::ranges::all_of(items, isPlain))
        return joined(items, ", ");
    return Json(items).dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace netwright

// Arguments from command-line flags and form fields.

#include "core/base/error.h"
#include "core/edits/parameters/json_arguments.h"
#include "core/recipes/recipe.h"
#include "core/transform/typed.h"

#include <algorithm>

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
Map parseMap(const Parameter& parameter, std::span<const std::string> words, Parse parse) {
    Map map;
    for (const std::string& word : words) {
        if (trimmed(word).starts_with('{')) {
            map.insert_range(std::get<Map>(asArgument(parameter, parseJson(word), {})));
            continue;
        }
        for (const auto& [key, value] : splitPairs(word, parameter.name))
            if (!map.emplace(key, parse(value)).second)
                refuse("'{}' is given twice in '{}'.", key, parameter.name);
    }
    return map;
}

} // namespace

std::string placeholderFor(const Parameter& parameter) {
    switch (parameter.type) {
    case ParameterType::Flag: return "";
    case ParameterType::Integer: return "N";
    case ParameterType::Text: return "TEXT";
    case ParameterType::Choice: return joined(parameter.choices, "|");
    case ParameterType::Node: return "NODE";
    case ParameterType::Nodes: return "NODE,NODE";
    case ParameterType::Value: return "VALUE";
    case ParameterType::Outputs:
    case ParameterType::Values: return "VALUE,VALUE";
    case ParameterType::Operator: return "OPERATOR";
    case ParameterType::NodeSpecs: return "JSON";
    case ParameterType::Attributes:
    case ParameterType::Pairs: return "NAME=VALUE";
    case ParameterType::Real: return "X";
    case ParameterType::Integers: return "N,N";
    case ParameterType::Names: return "NAME,NAME";
    case ParameterType::Size: return "SIZE";
    case ParameterType::Sizes: return "SIZE,SIZE";
    case ParameterType::Literal: return "LITERAL";
    case ParameterType::FilesByName: return "ID=FILE";
    case ParameterType::Graph: return "GRAPH";
    case ParameterType::Array:
    case ParameterType::File:
    case ParameterType::Files: break;
    }
    return "FILE";
}

std::vector<std::string> parseList(std::span<const std::string> words) {
    std::vector<std::string> items;
    for (const std::string& word : words)
        items.append_range(trimmed(word).starts_with("[\"") || trimmed(word) == "[]"
                               ? asList(parseJson(word), word, asText)
                               : split(word, ','));
    return items;
}

Argument parseArgument(const Parameter& parameter, std::span<const std::string> words) {
    switch (parameter.type) {
    case ParameterType::Nodes:
    case ParameterType::Outputs:
    case ParameterType::Names:
    case ParameterType::Values: return parseList(words);
    case ParameterType::Integers: return parseIntegers(joined(words, ","), parameter.name);
    case ParameterType::Files: {
        std::vector<std::string> paths;
        for (const std::string& word : words)
            paths.append_range(std::filesystem::exists(word) ? std::vector{word} : parseList({&word, 1}));
        return paths;
    }
    case ParameterType::FilesByName:
    case ParameterType::Pairs: return parseMap<NameMap>(parameter, words, std::identity());
    case ParameterType::Attributes:
        return parseMap<Literals>(parameter, words,
                                  [](const std::string& typed) { return parseLiteral(typed, AttributeKind::None); });
    default: break;
    }
    if (words.size() != 1)
        refuse("'{}' takes one value.", parameter.name);
    if (parameter.type == ParameterType::NodeSpecs)
        return asNodeSpecs(parseJson(words.front()), parameter.name);
    if (parameter.type == ParameterType::Sizes)
        return parseSizes(words.front());
    if (parameter.type == ParameterType::Literal)
        return Literal{parseLiteral(words.front(), AttributeKind::None)};
    if (parameter.type == ParameterType::Array && trimmed(words.front()).starts_with('{'))
        return asArgument(parameter, parseJson(words.front()), {});
    if (parameter.type == ParameterType::Real)
        return parseReal(words.front(), parameter.name);
    if (parameter.type == ParameterType::Flag || parameter.type == ParameterType::Integer)
        return asArgument(parameter, Json::accept(words.front()) ? parseJson(words.front()) : Json(words.front()), {});
    return words.front();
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

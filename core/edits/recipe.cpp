#include "core/edits/recipe.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/edits/catalogue.h"
#include "core/edits/typed.h"
#include "core/formats/json_file.h"
#include "core/formats/open.h"

#include <algorithm>

namespace netwright {
namespace {

std::string asText(const Json& json, std::string_view name) {
    if (!json.is_string())
        refuse("'{}' must be text, not {}.", name, json.type_name());
    return json.get<std::string>();
}

bool isInteger(const Json& json) {
    return json.is_number_unsigned() ? json.get<std::uint64_t>() <= INT64_MAX : json.is_number_integer();
}

std::int64_t asInteger(const Json& json, std::string_view name) {
    if (!isInteger(json))
        refuse("'{}' must be a whole number.", name);
    return json.get<std::int64_t>();
}

void expectObject(const Json& json, std::string_view name, std::span<const std::string> members = {}) {
    if (!json.is_object())
        refuse("'{}' must be a JSON object, not {}.", name, json.type_name());
    for (const auto& [member, value] : json.items())
        if (!members.empty() && !std::ranges::contains(members, member))
            refuse("'{}' has no member '{}'. It takes {}.", name, member, listed(members));
}

/// Without copying, which would recurse as deep as the input is nested.
const Json& member(const Json& object, const char* name) {
    static const Json absent;
    return object.contains(name) ? object.at(name) : absent;
}

std::optional<double> realIn(const Json& json) {
    return json.is_number()   ? json.get<double>()
           : json.is_string() ? nonFiniteNamed(json.get<std::string>())
                              : std::nullopt;
}

std::string asSize(const Json& json, std::string_view name) {
    return json.is_null() ? "?" : json.is_number() ? std::to_string(asInteger(json, name)) : asText(json, name);
}

/// Applies `read` to a list's items, or to the one item that stands for a list of it.
template <class Read>
auto asList(const Json& json, std::string_view name, Read read) {
    std::vector<decltype(read(json, name))> items;
    if (!json.is_array())
        items.push_back(read(json, name));
    else
        for (const Json& item : json)
            items.push_back(read(item, name));
    return items;
}

AttributeValue asLiteral(const Json& json, std::string_view name);

TensorPtr asTensor(const Json& json, std::string_view name) {
    expectObject(json, name, std::vector<std::string>{"type", "shape", "data"});
    const std::string typeName = asText(member(json, "type"), "type");
    const auto element = elementTypeNamed(typeName);
    if (!element)
        refuse("There is no element type '{}'.", typeName);
    if (member(json, "data").is_object() || member(json, "shape").is_object())
        refuse("The 'shape' and 'data' of '{}' must be lists of numbers.", name);
    const AttributeValue data = asLiteral(member(json, "data"), "data");
    const auto integers = itemsOf<std::int64_t>(data);
    std::vector<double> numbers(integers.begin(), integers.end());
    numbers.append_range(itemsOf<double>(data));
    for (const std::string& word : itemsOf<std::string>(data))
        if (const auto number = nonFiniteNamed(word))
            numbers.push_back(*number);
    std::vector<std::int64_t> sizes;
    if (json.contains("shape"))
        sizes.append_range(itemsOf<std::int64_t>(asLiteral(json.at("shape"), "shape")));
    else if (member(json, "data").is_array())
        sizes.push_back(std::ssize(numbers));
    // Doubles cannot hold every int64.
    if (element == ElementType::Int64 && !integers.empty() &&
        Tensor{.sizes = sizes}.elementCount() == std::ssize(integers))
        return makeTensor(std::move(sizes), integers);
    return makeTensor(*element, std::move(sizes), numbers);
}

AttributeValue asLiteral(const Json& json, std::string_view name) {
    if (json.is_null())
        return {};
    if (json.is_boolean())
        return std::int64_t{json.get<bool>() ? 1 : 0};
    if (json.is_number())
        return isInteger(json) ? AttributeValue(json.get<std::int64_t>()) : json.get<double>();
    if (json.is_string())
        return json.get<std::string>();
    if (json.is_object())
        return asTensor(json, name);
    if (std::ranges::all_of(json, isInteger))
        return json.get<std::vector<std::int64_t>>();

    if (std::ranges::all_of(json, &Json::is_string))
        return json.get<std::vector<std::string>>();
    if (std::ranges::all_of(json, [](const Json& item) { return realIn(item).has_value(); }))
        return std::vector(std::from_range,
                           json | std::views::transform([](const Json& item) { return *realIn(item); }));

    refuse("'{}' must be a flat list of numbers or of texts.", name);
}

Literals asLiterals(const Json& json, std::string_view name) {
    Literals literals;
    if (!json.is_null())
        expectObject(json, name);
    for (const auto& [attribute, value] : json.items())
        literals.emplace(attribute, asLiteral(value, attribute));
    return literals;
}

std::vector<NodeSpec> asNodeSpecs(const Json& json, std::string_view name) {
    if (!json.is_array())
        refuse("'{}' must be a list of node specs, each with op, inputs, outputs and attributes.", name);
    std::vector<NodeSpec> specs;
    for (const Json& item : json) {
        expectObject(item, name, std::vector<std::string>{"op", "inputs", "outputs", "attributes", "name"});
        specs.push_back(
            {asText(member(item, "op"), "op"),
             item.contains("inputs") ? asList(item.at("inputs"), "inputs", asText) : std::vector<std::string>(),
             asList(member(item, "outputs"), "outputs", asText), asLiterals(member(item, "attributes"), "attributes"),
             item.contains("name") ? asText(item.at("name"), "name") : ""});
    }
    return specs;
}

Argument asArgument(const Parameter& parameter, const Json& json, const Path& folder) {
    const std::string& name = parameter.name;
    switch (parameter.type) {
    case ParameterType::Flag:
        if (!json.is_boolean())
            refuse("'{}' must be true or false.", name);
        return json.get<bool>();
    case ParameterType::Integer: return asInteger(json, name);
    case ParameterType::Nodes:
    case ParameterType::Outputs:
    case ParameterType::Names:
    case ParameterType::Values: return asList(json, name, asText);
    case ParameterType::Real:
        if (!json.is_number())
            refuse("'{}' must be a number, such as 0.5.", name);
        return json.get<double>();
    case ParameterType::Integers: return asList(json, name, asInteger);
    case ParameterType::Size: return asSize(json, name);
    case ParameterType::Sizes: return asList(json, name, asSize);
    case ParameterType::Literal: return Literal{asLiteral(json, name)};
    case ParameterType::Array:
        return json.is_object() ? Argument(Literal{asTensor(json, name)}) : (folder / asText(json, name)).string();
    case ParameterType::Attributes: return asLiterals(json, name);
    case ParameterType::NodeSpecs: return asNodeSpecs(json, name);
    case ParameterType::File: return (folder / asText(json, name)).string();
    case ParameterType::Files: {
        std::vector<std::string> paths = asList(json, name, asText);
        for (std::string& path : paths)
            path = (folder / path).string();
        return paths;
    }
    case ParameterType::FilesByName:
    case ParameterType::Pairs: {
        expectObject(json, name);
        NameMap map;
        for (const auto& [key, value] : json.items())
            map.emplace(key, parameter.type == ParameterType::Pairs ? asText(value, key)
                                                                    : (folder / asText(value, key)).string());
        return map;
    }
    default: return asText(json, name);
    }
}

Step asStep(const Json& json, const Path& folder) {
    if (!json.is_object() || !json.contains("edit"))
        refuse(R"(A step is an object such as {{"edit": "prune"}}.)");
    const Edit& edit = editNamed(asText(json.at("edit"), "edit"));
    Step step{edit.id};
    for (const auto& [name, value] : json.items())
        if (name != "edit")
            if (const Parameter& parameter = edit.parameter(name); !value.is_null())
                step.arguments.emplace(name, asArgument(parameter, value, folder));
    return step;
}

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

std::vector<Step> parseRecipe(std::string_view json, const Path& folder) {
    if (trimmed(withoutByteOrderMark(json)).empty())
        refuse("It is empty. A recipe with no steps is written [].");
    if (const auto identity = mistakenIdentity(json.substr(0, 256)))
        refuse("It is {}.", *identity);
    const Json list = parseJson(json);
    if (!list.is_array())
        refuse(R"(A recipe is a list of steps, such as [{{"edit": "prune"}}].)");
    std::vector<Step> steps;
    for (const Json& item : list) {
        try {
            steps.push_back(asStep(item, folder));
        } catch (const Refusal& refusal) {
            refuse("Step {}: {}", steps.size() + 1, refusal.what());
        }
    }
    return steps;
}

std::vector<Step> readRecipe(const Path& path) {
    const SourceFile file(path);
    try {
        if (file.size() > limits::recipeBytes)
            refuse("It is over the limit of {}.", humanBytes(limits::recipeBytes));
        return parseRecipe(file.read(0, file.size()), path.parent_path());
    } catch (const Refusal& refusal) {
        refuse("The recipe '{}' cannot be used. {}", path.string(), refusal.what());
    }
}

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

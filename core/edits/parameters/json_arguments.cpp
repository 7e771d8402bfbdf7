#include "core/edits/parameters/json_arguments.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/transform/typed.h"

#include <algorithm>

namespace netwright {
namespace {

bool isInteger(const Json& json) {
    return json.is_number_unsigned() ? json.get<std::uint64_t>() <= INT64_MAX : json.is_number_integer();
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

} // namespace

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

std::string asSize(const Json& json, std::string_view name) {
    return json.is_null() ? "?" : json.is_number() ? std::to_string(asInteger(json, name)) : asText(json, name);
}

Literals asLiterals(const Json& json, std::string_view name) {
    Literals literals;
    if (!json.is_null())
        expectObject(json, name);
    for (const auto& [attribute, value] : json.items())
        literals.emplace(attribute, asLiteral(value, attribute));
    return literals;
}

std::string asText(const Json& json, std::string_view name) {
    if (!json.is_string())
        refuse("'{}' must be text, not {}.", name, json.type_name());
    return json.get<std::string>();
}

std::int64_t asInteger(const Json& json, std::string_view name) {
    if (!isInteger(json))
        refuse("'{}' must be a whole number.", name);
    return json.get<std::int64_t>();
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

std::vector<NodeSpec> asNodeSpecs(const Json& json, std::string_view name) {
    if (!json.is_array())
        refuse("'{}' must be a list of node specs, each with op, inputs, outputs and attributes.", name);
    std::vector<NodeSpec> specs;
    for (const Json& item : json) {
        expectObject(item, name, std::vector<std::string>{"op", "inputs", "outputs", "attributes", "name"});
        specs.push_back(
            {asText(member(item, "op"), "op"),
             item.contains("inputs") ? asList(item.at("inputs"), "inputs", asInput) : std::vector<std::string>(),
             asList(member(item, "outputs"), "outputs", asText), asLiterals(member(item, "attributes"), "attributes"),
             item.contains("name") ? asText(item.at("name"), "name") : ""});
    }
    return specs;
}

std::string asInput(const Json& json, std::string_view name) {
    if (json.is_string() || json.is_null())
        return asText(json, name);
    // Reading it refuses what is nested, and so bounds the depth of the dump.
    asLiteral(json, name);
    return "=" + json.dump();
}

NameMap asSizeMap(const Json& json, std::string_view name) {
    expectObject(json, name);
    NameMap map;
    for (const auto& [key, value] : json.items())
        map.emplace(key, asSize(value, key));
    return map;
}

bool asFlag(const Json& json, std::string_view name) {
    if (!json.is_boolean())
        refuse("'{}' must be true or false.", name);
    return json.get<bool>();
}

double asReal(const Json& json, std::string_view name) {
    if (!json.is_number())
        refuse("'{}' must be a number, such as 0.5.", name);
    return json.get<double>();
}

NameMap asNameMap(const Json& json, std::string_view name) {
    expectObject(json, name);
    NameMap map;
    for (const auto& [key, value] : json.items())
        map.emplace(key, asText(value, key));
    return map;
}

} // namespace netwright

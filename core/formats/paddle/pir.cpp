#include "core/formats/paddle/pir.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/paddle/operators.h"
#include "core/formats/paddle/types.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace netwright::paddle_format {
namespace {

constexpr auto domains = std::to_array<std::string_view>({"builtin", "", "cf", "custom_op", "pd_dist"});

/// By the letters of the operator table. A list's items have the kind of the small letter.
const std::map<char, std::string>& kindsByLetter() {
    static const std::map<char, std::string> kinds{{'b', "0.a_bool"},  {'i', "0.a_i32"},     {'l', "0.a_i64"},
                                                   {'f', "0.a_f32"},   {'d', "0.a_f64"},     {'s', "0.a_str"},
                                                   {'t', "1.a_dtype"}, {'A', "1.a_intarray"}};
    return kinds;
}

/// JSON has no infinity or NaN, so those are spelt out under another key.
Json dataIn(const Json& attribute) {
    const Json word = attribute.value("VD", Json());
    const std::optional<double> number =
        word.is_string() ? nonFiniteNamed(lowercase(word.get<std::string>())) : std::nullopt;
    return number ? Json(*number) : attribute.value("D", Json());
}

Json tagged(const std::string& kind, const Json& data) {
    if (!data.is_number_float() || std::isfinite(data.get<double>()))
        return {{"#", kind}, {"D", data}};
    return {{"#", kind}, {"VD", std::isnan(data.get<double>()) ? "NaN" : data.get<double>() > 0 ? "INF" : "-INF"}};
}

/// Zero for what is not shown. An empty list says nothing of its items.
char letterOf(const Json& attribute) {
    const std::string kind = attribute.value("#", "");
    const Json data = dataIn(attribute);
    if (kind == "0.a_array" && data.is_array()) {
        const char item = data.empty() ? 'l' : letterOf(data.front());
        const bool isPlain = std::string_view("bilfds").contains(item) &&
                             std::ranges::all_of(data, [&](const Json& other) { return letterOf(other) == item; });
        return isPlain ? static_cast<char>(item - 'a' + 'A') : '\0';
    }
    const auto found = std::ranges::find(kindsByLetter(), kind, [](const auto& entry) { return entry.second; });
    return found == kindsByLetter().end() || data.is_null() ? '\0' : found->first;
}

template <class Item>
std::vector<Item> itemsIn(const Json& list) {
    std::vector<Item> items;
    for (const Json& item : list)
        items.push_back(dataIn(item).is_boolean() ? Json(item.at("D").get<bool>() ? 1 : 0).get<Item>()
                                                  : dataIn(item).get<Item>());
    return items;
}

AttributeValue valueOf(const Json& attribute) {
    const Json data = dataIn(attribute);
    switch (letterOf(attribute)) {
    case 'b': return std::int64_t{data.get<bool>() ? 1 : 0};
    case 'i':
    case 'l': return data.get<std::int64_t>();
    case 'f':
    case 'd': return data.get<double>();
    case 's':
    case 't': return data.get<std::string>();
    case 'A': return data.get<std::vector<std::int64_t>>();
    case 'B':
    case 'I':
    case 'L': return itemsIn<std::int64_t>(data);
    case 'F':
    case 'D': return itemsIn<double>(data);
    case 'S': return itemsIn<std::string>(data);
    default: return {};
    }
}

/// The first of the letters that can hold the value.
Json encoded(const Attribute& attribute, const std::string& preferred) {
    static const std::map<AttributeKind, std::string> fitting{
        {AttributeKind::Integer, "ilb"},     {AttributeKind::Real, "fd"},  {AttributeKind::Text, "st"},
        {AttributeKind::Integers, "ILBAFD"}, {AttributeKind::Reals, "FD"}, {AttributeKind::Texts, "S"}};
    const auto letters = fitting.find(kindOf(attribute.value));
    if (letters == fitting.end())
        refuse("The attribute '{}' is {}, which cannot be written to a Paddle program.", attribute.name,
               describe(kindOf(attribute.value)));
    const std::string choices = preferred + letters->second;
    const char letter = choices[choices.find_first_of(letters->second)];
    const char item = lowercase({&letter, 1}).front();
    Json items = Json::array();
    for (const std::int64_t number : itemsOf<std::int64_t>(attribute.value)) {
        if ((item == 'i' && !std::in_range<std::int32_t>(number)) || (item == 'b' && number != 0 && number != 1))
            refuse("{} does not fit the attribute '{}'.", number, attribute.name);
        items.push_back(item == 'b'                  ? Json(number != 0)
                        : item == 'f' || item == 'd' ? Json(static_cast<double>(number))
                                                     : Json(number));
    }
    for (const double number : itemsOf<double>(attribute.value))
        items.push_back(number);
    for (const std::string& string : itemsOf<std::string>(attribute.value))
        items.push_back(string);
    if (kindsByLetter().contains(letter))
        return tagged(kindsByLetter().at(letter), letter == 'A' ? items : items.front());
    for (Json& each : items)
        each = tagged(kindsByLetter().at(item), each);
    return {{"#", "0.a_array"}, {"D", items}};
}

Json* entryNamed(Json& op, const std::string& name) {
    for (Json& entry : op["A"])
        if (entry.at("N") == name)
            return &entry;
    return nullptr;
}

} // namespace

Operator pirOperatorNamed(const std::string& spelling) {
    const std::size_t dot = spelling.find('.');
    const std::optional<std::size_t> number = parseNumber<std::size_t>(spelling.substr(0, dot));
    if (dot == std::string::npos)
        return {spelling, "pir"};
    return {spelling.substr(dot + 1),
            number < domains.size() && number ? std::string(domains.at(*number)) : spelling.substr(0, dot)};
}

std::string pirSpellingOf(const Operator& op) {
    const auto* domain = std::ranges::find(domains, op.domain);
    return op.domain == "pir"        ? op.type
           : domain == domains.end() ? op.qualified()
                                     : text("{}.{}", domain - domains.begin(), op.type);
}

Type typeIn(const Json& type) {
    if (!type.is_object() || type.value("#", "") != "0.t_dtensor")
        return {};
    const Json& parts = type.at("D");
    return typeOf(elementNamed(parts.at(0).at("#").get<std::string>()), parts.at(1).get<std::vector<std::int64_t>>());
}

Json pirTypeOf(const Type& type, const Json& earlier) {
    Json result = typeIn(earlier).known()
                      ? earlier
                      : Json::parse(R"({"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[-1],"NCHW",[],0]})");
    Json& parts = result["D"];
    if (type.element != ElementType::Unknown)
        parts[0]["#"] = pirTypeFor(type.element);
    parts[1] = dimsFor(type, parts[1].get<std::vector<std::int64_t>>());
    return result;
}

std::vector<Attribute> attributesIn(const Json& op) {
    std::vector<Attribute> attributes;
    for (const Json& entry : op.value("A", Json::array()))
        if (Attribute attribute{entry.at("N"), valueOf(entry.at("AT"))};
            kindOf(attribute.value) != AttributeKind::None && !isBookkeeping(attribute.name))
            attributes.push_back(std::move(attribute));
    return attributes;
}

void writeAttributes(const Node& node, Json& op) {
    const bool isNew = !op.contains("#");
    std::vector<Attribute> attributes = node.attributes;
    std::erase_if(attributes, [](const Attribute& attribute) { return !itemsOf<GraphId>(attribute.value).empty(); });
    const Schema* schema = pirOperators().find(node.op);
    for (const Schema::Setting& setting : schema ? schema->attributes : std::span<const Schema::Setting>())
        if (!findAttribute(attributes, setting.name) && (isNew || entryNamed(op, setting.name))) {
            if (kindOf(setting.fallback) == AttributeKind::None)
                refuse("{} needs the attribute '{}'.", node.op.type, setting.name);
            attributes.push_back({setting.name, setting.fallback});
        }
    Json& entries = op["A"];
    for (const Attribute& old : attributesIn(entries.is_null() ? Json::object() : op))
        if (!findAttribute(attributes, old.name))
            entries.erase(static_cast<std::size_t>(entryNamed(op, old.name) - &entries.front()));
    if (entries.is_null())
        entries = Json::array();
    for (const Attribute& attribute : attributes) {
        Json* old = entryNamed(op, attribute.name);
        const bool tellsKind = old && old->at("AT").value("D", Json()) != Json::array();
        const std::string letters{tellsKind ? letterOf(old->at("AT")) : ' ',
                                  pirOperators().letterOf(node.op, attribute.name),
                                  old ? letterOf(old->at("AT")) : ' '};
        if (!old)
            entries.push_back({{"AT", encoded(attribute, letters)}, {"N", attribute.name}});
        else if (valueOf(old->at("AT")) != attribute.value)
            old->at("AT") = encoded(attribute, letters);
    }
    if (isNew && pirOperators().kindOf(node.op) == OperatorKind::Constant)
        setAttributeIn(op, "place", "1.a_place", Json::array({1, 0, ""}));
}

Json attributeIn(const Json& op, const std::string& name) {
    for (const Json& entry : op.value("A", Json::array()))
        if (entry.at("N") == name)
            return entry.at("AT").value("D", Json());
    return {};
}

void setAttributeIn(Json& op, const std::string& name, const std::string& kind, Json data) {
    const Json entry{{"AT", {{"#", kind}, {"D", std::move(data)}}}, {"N", name}};
    Json* old = entryNamed(op, name);
    old ? void(*old = entry) : op["A"].push_back(entry);
}

} // namespace netwright::paddle_format

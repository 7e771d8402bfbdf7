#include "core/formats/megengine/tensors.h"

#include "core/base/error.h"
#include "core/formats/node_settings.h"

#include <algorithm>
#include <array>
#include <utility>

namespace netwright::megengine_format {
namespace {

using enum ElementType;
using Spelling = std::pair<std::string_view, ElementType>;

/// By their numbers.
constexpr auto elements = std::to_array<Spelling>(
    {{"float32", Float32}, {"uint8", UInt8},        {"int8", Int8},         {"int16", Int16}, {"int32", Int32},
     {"intb1", Unknown},   {"intb2", Unknown},      {"intb4", Unknown},     {"byte", UInt8},  {"float16", Float16},
     {"uintb4", Unknown},  {"quint8", UInt8},       {"qint32", Int32},      {"qint8", Int8},  {"quint4", Unknown},
     {"qint4", Unknown},   {"qint16", Int16},       {"bfloat16", BFloat16}, {"bool", Bool},   {"uint16", UInt16},
     {"qint1", Unknown},   {"complex64", Complex64}});

Spelling spellingOf(const Json& dtype) {
    const auto number = static_cast<std::size_t>(dtype.is_object() ? dtype.value("element", 0) : -1);
    return number < elements.size() ? elements.at(number) : Spelling{"unknown", Unknown};
}

} // namespace

ElementType elementOf(const Json& dtype) {
    return spellingOf(dtype).second;
}

Type typeIn(const Json& described) {
    const auto sizes = described.value("shape", std::vector<std::int64_t>());
    Type type = Type::tensor(elementOf(described.value("dtype", Json())), sizes);
    // There are no scalars, so no sizes means that they are not known.
    return sizes.empty() ? withoutShape(type) : type;
}

std::vector<Attribute> attributesOfDType(const Json& dtype) {
    std::vector<Attribute> attributes{{"dtype", std::string(spellingOf(dtype).first)}};
    if (const Json scaling = dtype.contains("quantized") ? dtype["quantized"].at("fields") : Json();
        scaling.is_object()) {
        attributes.push_back({"scale", scaling.value("scale", 0.0)});
        attributes.push_back({"zero_point", scaling.value("zero_point", std::int64_t{0})});
    }
    return attributes;
}

Json dtypeFor(const Node& node) {
    const NodeSettings settings(node);
    const std::string name = settings.string("dtype", "float32");
    const auto* found = std::ranges::find(elements, name, &Spelling::first);
    if (found == elements.end() || !std::in_range<std::uint8_t>(settings.integer("zero_point")))
        refuse("MegEngine has no element type '{}', or none with that zero point.", name);
    Json dtype{{"element", found - elements.begin()}};
    if (name.starts_with('q'))
        dtype["quantized"] = {
            {"tag", 1},
            {"fields", {{"scale", settings.real("scale", 1)}, {"zero_point", settings.integer("zero_point")}}}};
    return dtype;
}

void describeIn(Json& described, const Type& type, const std::string& name) {
    constexpr std::size_t highestRank = 7;
    if (typeIn(described) == type ||
        (type.shape == Shape() && !described.empty() && typeIn(described) == withoutShape(type)))
        return;
    if (!hasAllSizes(type) || type.shape->size() > highestRank ||
        !std::ranges::all_of(*type.shape, [](const Dim& dim) { return std::in_range<std::uint32_t>(*dim.size); }))
        refuse("MegEngine needs a number for each of at most {} sizes, and '{}' is {}.", highestRank, name,
               describe(type));
    described["shape"] = type.shape->empty() ? Json::array({1}) : Json::array();
    for (const Dim& dim : *type.shape)
        described["shape"].push_back(*dim.size);
    if (described.contains("dtype") && elementOf(described["dtype"]) == type.element)
        return;
    const auto* found = std::ranges::find(elements, type.element, &Spelling::second);
    if (found == elements.end() || type.element == Unknown)
        refuse("'{}' is {}, which MegEngine does not have.", name, nameOf(type.element));
    described["dtype"] = {{"element", found - elements.begin()}};
}

} // namespace netwright::megengine_format

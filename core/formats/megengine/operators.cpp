#include "core/formats/megengine/operators.h"

#include "core/base/error.h"
#include "core/formats/megengine/layouts.h"
#include "core/formats/megengine/tensors.h"
#include "core/formats/node_settings.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace netwright::megengine_format {
namespace {

using enum OperatorKind;

/// In place of attributes, a row names the table of its parameters.
constexpr auto rows = std::to_array<OperatorTable::Row>({
    {"Convolution", Layer, "x filter", "y", "Convolution"},
    {"ConvolutionBackwardData", Layer, "filter x like?", "y", "Convolution"},
    {"ConvolutionBackwardFilter", Layer, "x gradient like", "y", "Convolution"},
    {"ConvBiasForward", Layer, "x filter bias? z?", "y", "ConvBias"},
    {"MatrixMul BatchedMatrixMul", Layer, "a b", "y", "MatrixMul"},
    {"BatchNorm", Normalization, "x scale bias mean? variance?", "y", "BN"},
    {"LRN", Normalization, "x", "y", "LRN"},
    {"LayerNorm", Normalization, "x scale? bias?", "y mean+ deviation+", "LayerNorm"},
    {"Pooling", Pooling, "x", "y", "Pooling"},
    {"AdaptivePooling", Pooling, "x size", "y", "AdaptivePooling"},
    {"Resize", Pooling, "x size", "y", "Resize"},
    {"Reduce", Pooling, "x shape?", "y", "Reduce"},
    {"Argmax Argmin", Pooling, "x", "y", "Axis"},
    {"Softmax", Activation, "x", "y", "Softmax"},
    {"Elemwise", Arithmetic, "x*", "y", "Elemwise"},
    {"ElemwiseMultiType", Arithmetic, "x*", "y", "ElemwiseMultiType"},
    {"PowC", Arithmetic, "x", "y", "PowC"},
    {"Reshape", Movement, "x shape", "y", "OptionalAxisV1"},
    {"GetVarShape", Movement, "x*", "y", "OptionalAxisV1"},
    {"Broadcast", Movement, "x shape", "y", "Empty"},
    {"Dimshuffle", Movement, "x", "y", "Dimshuffle"},
    {"AxisAddRemove", Movement, "x", "y", "AxisAddRemove"},
    {"Concat", Movement, "x*", "y", "Axis"},
    {"Split", Movement, "x sizes*", "y*", "Axis"},
    {"Subtensor", Movement, "x index?*", "y", "IndexDescMaskDump"},
    {"Padding", Movement, "x", "y", "Padding"},
    {"TypeCvt", Movement, "x", "y", "DType"},
    {"Identity Copy MarkNoBroadcastElemwise", Movement, "x", "y", "Empty"},
    {"ImmutableTensor", Constant, "", "y", ""},
});

/// For an operator with no row, the table of its own name is the likely one.
const Layout* parametersOfType(const std::string& type) {
    for (const OperatorTable::Row& row : rows)
        if (std::ranges::contains(split(row.types, ' '), type))
            return layouts().named(std::string(row.attributes));
    const Layout* namesake = layouts().named(type);
    return namesake && namesake->tag != 0 ? namesake : nullptr;
}

AttributeValue valueOf(const Field& field, const Json& content) {
    if (content.is_array())
        return content.get<std::vector<std::int64_t>>();
    if (field.type.starts_with('f'))
        return content.get<double>();
    const auto number = content.get<std::int64_t>();
    return number >= 0 && number < std::ssize(field.choices) ? AttributeValue(field.choices[number]) : number;
}

std::string spellingOf(const Layout* layout) {
    if (!layout || layout->name == "DType")
        return layout ? "dtype:s scale:f zero_point:i" : "value:?";
    std::string words;
    for (const Field& field : layout->fields)
        if (field.isVector || field.width > 1)
            words += text("{}:I ", field.name);
        else if (!field.name.starts_with("old_"))
            words += !field.choices.empty()
                         ? text("{}:s={} ", field.name, field.choices[static_cast<std::size_t>(field.fallback)])
                         : text("{}:{}={} ", field.name, field.type.starts_with('f') ? 'f' : 'i', field.fallback);
    return words;
}

Json contentFor(const Field& field, const Attribute& attribute) {
    const auto fits = [&](std::int64_t number) {
        return field.type == "u32"    ? std::in_range<std::uint32_t>(number)
               : field.type == "i32"  ? std::in_range<std::int32_t>(number)
               : field.type == "i8"   ? std::in_range<std::int8_t>(number)
               : field.type == "bool" ? number == 0 || number == 1
                                      : true;
    };
    const std::span<const std::int64_t> integers = itemsOf<std::int64_t>(attribute.value);
    const AttributeKind kind = kindOf(attribute.value);
    if (kind == AttributeKind::Text && !field.choices.empty()) {
        const auto found =
            std::ranges::find(field.choices, lowercase(std::get<std::string>(attribute.value)), lowercase);
        if (found == field.choices.end())
            refuse("'{}' cannot be '{}'. The choices are {}.", field.name, describe(attribute.value),
                   listed(field.choices, 100));
        return found - field.choices.begin();
    }
    if (kind == AttributeKind::Real && field.type.starts_with('f'))
        return std::get<double>(attribute.value);
    const bool isList = field.isVector || field.width > 1;
    if (kind != (isList ? AttributeKind::Integers : AttributeKind::Integer) || !std::ranges::all_of(integers, fits) ||
        (field.isVector ? integers.size() % field.width != 0 : integers.size() != field.width))
        refuse("{} does not fit '{}', which is {}{}.", describe(attribute.value), field.name,
               field.width > 1 ? text("in groups of {} of ", field.width) : "", field.type);
    return isList ? Json(integers) : Json(integers.front());
}

} // namespace

const OperatorTable& operatorTable() {
    static const OperatorTable table = [] {
        std::array<std::string, rows.size()> spelt;
        auto whole = rows;
        for (auto&& [row, attributes] : std::views::zip(whole, spelt))
            row.attributes = attributes = spellingOf(layouts().named(std::string(row.attributes)));
        return OperatorTable(whole);
    }();
    return table;
}

std::vector<Attribute> attributesIn(const Json& parameters) {
    const Layout* layout = parameters.is_null() ? nullptr : layouts().memberOf("<parameters>", parameters.at("tag"));
    if (layout && layout->name == "DType")
        return attributesOfDType(parameters.at("fields"));
    std::vector<Attribute> attributes;
    for (const Field& field : layout ? layout->fields : std::span<const Field>())
        if (parameters.at("fields").contains(field.name))
            attributes.push_back({field.name, valueOf(field, parameters["fields"][field.name])});
    return attributes;
}

Json parametersFor(const Node& node, const Json& recorded) {
    std::vector<Attribute> attributes = node.attributes;
    std::erase_if(attributes, [](const Attribute& attribute) { return !itemsOf<TensorPtr>(attribute.value).empty(); });
    if (!recorded.is_null() && attributesIn(recorded) == attributes)
        return recorded;
    const Layout* layout =
        recorded.is_null() ? parametersOfType(node.op.type) : layouts().memberOf("<parameters>", recorded.at("tag"));
    if (!layout && !attributes.empty())
        refuse("Netwright does not know the parameters of {}.", node.op.type);
    if (!layout || layout->name == "DType")
        return layout ? Json{{"tag", layout->tag}, {"fields", dtypeFor(node)}} : Json();
    Json fields = recorded.is_null() || recorded.at("fields").is_null() ? Json::object() : recorded.at("fields");
    for (const Field& field : layout->fields)
        fields.erase(field.name);
    for (const Attribute& attribute : attributes) {
        const auto field = std::ranges::find(layout->fields, attribute.name, &Field::name);
        if (field == layout->fields.end())
            refuse("{} has no parameter '{}'.", node.op.type, attribute.name);
        fields[attribute.name] = contentFor(*field, attribute);
    }
    return {{"tag", layout->tag}, {"fields", fields}};
}

Node withDefaults(Node node) {
    for (Attribute& attribute : node.attributes)
        if (auto* word = std::get_if<std::string>(&attribute.value); word && attribute.name != "dtype")
            std::ranges::transform(*word, word->begin(), [](char letter) {
                return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
            });
    if (const Schema* schema = operatorTable().find(node.op))
        for (const Schema::Setting& setting : schema->attributes)
            if (kindOf(setting.fallback) != AttributeKind::None && !findAttribute(node.attributes, setting.name))
                node.attributes.push_back({setting.name, setting.fallback});
    return node;
}

std::size_t impliedOutputsOf(const Node& node, std::size_t tensors, bool isRelease17OrLater) {
    const std::string& type = node.op.type;
    const Node whole = withDefaults(node);
    const NodeSettings settings(whole);
    if (type.starts_with("MultipleDeviceTensor"))
        return tensors;
    if (type == "Split")
        return std::max<std::size_t>(node.inputs.size(), 1) - 1;
    if (type == "BatchNorm")
        return (isRelease17OrLater ? 4 : 3) +
               (settings.string("fwd_mode") == "TRAINING" && node.inputs.size() == 5 ? 2 : 0);
    if (type == "TopK")
        return settings.string("mode", "KTH_ONLY") == "KTH_ONLY" ? 1 : 2;
    return type == "LayerNorm" || type == "GroupNorm"                     ? 3
           : type == "Argsort" || type == "CondTake" || type == "Dropout" ? 2
                                                                          : 1;
}

bool hasResultLast(const Operator& op) {
    return op.type == "BatchNorm";
}

} // namespace netwright::megengine_format

#include "core/formats/nni/nodes.h"

#include "core/base/error.h"
#include "core/formats/nni/nni.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace netwright::nni_format {
namespace {

using enum OperatorKind;

constexpr std::string_view modules = "__torch__.torch.nn";

/// The common modules, which the palette offers. A graph may hold any others.
constexpr auto rows = std::to_array<OperatorTable::Row>({
    {"Conv2d", Layer, "input", "output",
     "in_channels:i out_channels:i kernel_size:? stride:? padding:? dilation:? groups:i=1 bias:b=1 "
     "padding_mode:s=zeros"},
    {"Linear", Layer, "input", "output", "in_features:i out_features:i bias:b=1"},
    {"BatchNorm1d BatchNorm2d", Normalization, "input", "output",
     "num_features:i eps:f=1e-5 momentum:f=0.1 affine:b=1 track_running_stats:b=1"},
    {"LayerNorm", Normalization, "input", "output", "normalized_shape:? eps:f=1e-5 elementwise_affine:b=1"},
    {"MaxPool2d", Pooling, "input", "output", "kernel_size:? stride:? padding:? dilation:? ceil_mode:b=0"},
    {"AvgPool2d", Pooling, "input", "output", "kernel_size:? stride:? padding:? ceil_mode:b=0 count_include_pad:b=1"},
    {"AdaptiveAvgPool2d AdaptiveMaxPool2d", Pooling, "input", "output", "output_size:?"},
    {"ReLU ReLU6 SiLU Hardswish", Activation, "input", "output", "inplace:b=0"},
    {"LeakyReLU", Activation, "input", "output", "negative_slope:f=0.01 inplace:b=0"},
    {"Sigmoid Tanh GELU", Activation, "input", "output", ""},
    {"Softmax LogSoftmax", Activation, "input", "output", "dim:i"},
    {"Flatten", Movement, "input", "output", "start_dim:i=1 end_dim:i=-1"},
    {"Identity", Movement, "input", "output", ""},
    {"Dropout", Other, "input", "output", "p:f=0.5 inplace:b=0"},
});

Json parameterFor(const Node& node, const Attribute& attribute, const Json& earlier) {
    if (!attribute.record.empty())
        return jsonIn(attribute.record);
    if (const auto* number = std::get_if<std::int64_t>(&attribute.value))
        return earlier.is_boolean() || operatorTable().letterOf(withShortPath(node.op), attribute.name) == 'b'
                   ? Json(*number != 0)
                   : Json(*number);
    if (const auto* words = std::get_if<std::string>(&attribute.value)) {
        const Json spelt = Json::parse(*words == "None"                        ? "null"
                                       : *words == "True" || *words == "False" ? lowercase(*words)
                                                                               : *words,
                                       nullptr, false);
        return earlier.is_string() || spelt.is_discarded() ||
                       std::ranges::count_if(*words, [](char letter) { return letter == '[' || letter == '{'; }) > 100
                   ? Json(*words)
                   : spelt;
    }
    if (!std::ranges::all_of(itemsOf<double>(attribute.value), [](double number) { return std::isfinite(number); }))
        refuse("The parameter '{}' is not finite, which JSON cannot express.", attribute.name);
    switch (kindOf(attribute.value)) {
    case AttributeKind::Real: return std::get<double>(attribute.value);
    case AttributeKind::Integers: return itemsOf<std::int64_t>(attribute.value);
    case AttributeKind::Reals: return itemsOf<double>(attribute.value);
    case AttributeKind::Texts: return itemsOf<std::string>(attribute.value);
    default:
        refuse("The parameter '{}' is {}, which an NNI graph cannot hold.", attribute.name,
               describe(kindOf(attribute.value)));
    }
}

/// What was read, if the node still has that type.
Json recordedOperationOf(const Node& node) {
    const Json operation = jsonIn(node.record).value("node", Json::object()).value("operation", Json::object());
    return operation.value("type", "") == typeOf(node) ? operation
                                                       : Json{{"type", typeOf(node)}, {"parameters", Json::object()}};
}

} // namespace

const OperatorTable& operatorTable() {
    static const OperatorTable table = [] {
        std::array<std::string, rows.size()> types;
        auto whole = rows;
        for (auto&& [row, qualified] : std::views::zip(whole, types)) {
            for (const std::string& type : split(row.types, ' '))
                qualified += text("{}.{} ", modules, type);
            row.types = qualified;
        }
        return OperatorTable(whole);
    }();
    return table;
}

Operator withShortPath(const Operator& op) {
    return op.domain.starts_with(modules) ? Operator{op.type, std::string(modules)} : op;
}

std::string typeOf(const Node& node) {
    return node.op.domain == cellDomain || !bodiesOf(node).empty() ? std::string(cellDomain) : node.op.qualified();
}

Attribute attributeFrom(const std::string& name, const Json& value) {
    const auto allAre = [&](bool (Json::*test)() const noexcept) {
        return value.is_array() && std::ranges::all_of(value, test);
    };
    return {name,
            value.is_boolean()                 ? AttributeValue(std::int64_t{value.get<bool>() ? 1 : 0})
            : value.is_number_integer()        ? AttributeValue(value.get<std::int64_t>())
            : value.is_number()                ? AttributeValue(value.get<double>())
            : value.is_string()                ? AttributeValue(value.get<std::string>())
            : allAre(&Json::is_number_integer) ? AttributeValue(value.get<std::vector<std::int64_t>>())
            : allAre(&Json::is_number)         ? AttributeValue(value.get<std::vector<double>>())
            : allAre(&Json::is_string)         ? AttributeValue(value.get<std::vector<std::string>>())
                                               : AttributeValue(value.is_null() ? "None" : value.dump()),
            "", recordOf(value)};
}

Json operationOf(const Node& node, const std::string& cell) {
    Json operation = recordedOperationOf(node);
    const Json earlier = operation.value("parameters", Json());
    Json parameters = Json::object();
    for (const Attribute& attribute : node.attributes)
        parameters[attribute.name] =
            !itemsOf<GraphId>(attribute.value).empty()
                ? earlier.value(attribute.name, Json())
                : parameterFor(node, attribute, earlier.is_object() ? earlier.value(attribute.name, Json()) : Json());
    if (earlier.is_object() || !parameters.empty())
        operation["parameters"] = parameters;
    if (!cell.empty())
        operation["cell_name"] = cell;
    return operation;
}

std::string jsonOf(const Node& node, const Attribute& attribute) {
    const Json earlier = recordedOperationOf(node).value("parameters", Json());
    return parameterFor(node, attribute, earlier.is_object() ? earlier.value(attribute.name, Json()) : Json())
        .dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::vector<std::optional<std::int64_t>> partsOf(const Node& node) {
    const Json recorded = jsonIn(node.record).value("parts", Json::array());
    std::vector<std::optional<std::int64_t>> parts(node.outputs.size());
    for (std::size_t slot = 0; slot < parts.size(); ++slot)
        if (recorded.size() == parts.size() ? !recorded[slot].is_null() : parts.size() > 1)
            parts[slot] =
                recorded.size() == parts.size() ? recorded[slot].get<std::int64_t>() : static_cast<std::int64_t>(slot);
    return parts;
}

std::string identifierFor(const std::string& name) {
    std::string identifier = name.empty() || (name.front() >= '0' && name.front() <= '9') ? "_" + name : name;
    std::ranges::replace_if(
        identifier, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; }, '_');
    return identifier;
}

std::vector<NodeId> listedNodesOf(const Model& model, GraphId graph) {
    const std::vector<NodeId>& nodes = model.graph(graph).nodes;
    std::multimap<std::size_t, NodeId> byPlace;
    for (const NodeId node : nodes) {
        const Json record = jsonIn(model.node(node).record);
        if (record.value("rank", SIZE_MAX) != byPlace.size())
            return nodes;
        byPlace.emplace(record.at("place"), node);
    }
    return {std::from_range, byPlace | std::views::values};
}

} // namespace netwright::nni_format

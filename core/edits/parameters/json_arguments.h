#pragma once

#include "core/formats/json_file.h"
#include "core/transform/step.h"

/// Arguments from JSON. Each refuses a value of another kind, by the `name` that it has.
namespace netwright {

std::string asText(const Json& json, std::string_view name);
std::int64_t asInteger(const Json& json, std::string_view name);
AttributeValue asLiteral(const Json& json, std::string_view name);
Literals asLiterals(const Json& json, std::string_view name);
bool asFlag(const Json& json, std::string_view name);
double asReal(const Json& json, std::string_view name);
std::string asSize(const Json& json, std::string_view name);
TensorPtr asTensor(const Json& json, std::string_view name);
NameMap asNameMap(const Json& json, std::string_view name);
NameMap asSizeMap(const Json& json, std::string_view name);
/// A name as it is, and a number, a list or a tensor as "=" and its JSON.
std::string asInput(const Json& json, std::string_view name);
std::vector<NodeSpec> asNodeSpecs(const Json& json, std::string_view name);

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

} // namespace netwright

#pragma once

#include "core/edits/edit.h"
#include "core/formats/json_file.h"

/// Arguments from JSON. Each refuses a value of another kind, by the `name` that it has.
namespace netwright {

std::string asText(const Json& json, std::string_view name);
std::int64_t asInteger(const Json& json, std::string_view name);
AttributeValue asLiteral(const Json& json, std::string_view name);
std::vector<NodeSpec> asNodeSpecs(const Json& json, std::string_view name);
/// Paths are relative to `folder`.
Argument asArgument(const Parameter& parameter, const Json& json, const Path& folder);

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

#pragma once

#include "core/transform/step.h"

/// Arguments as they are typed into flags and form fields. These refuse what does not fit.
namespace netwright {

/// An attribute's value: "0.5", "1, 1", "same_upper", or JSON.
AttributeValue parseLiteral(std::string_view typed, AttributeKind kind);

/// The names in words that are each "a,b" or a JSON list.
std::vector<std::string> parseList(std::span<const std::string> words);
/// The text that parseList reads back as this list.
std::string formatList(std::span<const std::string> items);

/// From words that are each "a=b,c=d" or a JSON object.
/// The same, where an item may be a list or a tensor with commas of its own: "x, [0, 1], 2".
std::vector<std::string> parseInputs(std::span<const std::string> words);
/// What "=2" or "=[0, 1]" stands for. With `mayBeBare`, it needs no sign. Nothing for any other text.
std::optional<AttributeValue> constantIn(std::string_view input, bool mayBeBare);
NameMap parseSizeMap(std::span<const std::string> words, std::string_view name);
NameMap parsePairs(std::span<const std::string> words, std::string_view name);
Literals parseAttributes(std::span<const std::string> words, std::string_view name);

} // namespace netwright

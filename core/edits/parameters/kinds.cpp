#include "core/edits/parameters/kinds.h"

#include "core/base/error.h"
#include "core/edits/parameters/json_arguments.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/transform/typed.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

using WordList = std::span<const std::string>;

template <auto Read>
Argument one(const Json& json, std::string_view name) {
    return Read(json, name);
}

template <auto Read>
Argument listOf(const Json& json, std::string_view name) {
    return asList(json, name, Read);
}

Argument literalFromJson(const Json& json, std::string_view name) {
    return Literal{asLiteral(json, name)};
}

Argument arrayFromJson(const Json& json, std::string_view name) {
    return json.is_object() ? Argument(Literal{asTensor(json, name)}) : asText(json, name);
}

Argument word(WordList words, std::string_view) {
    return words.front();
}

/// A word that is no JSON is left for `Read` to complain of.
template <auto Read>
Argument jsonWord(WordList words, std::string_view name) {
    return Read(Json::accept(words.front()) ? parseJson(words.front()) : Json(words.front()), name);
}

Argument listFromWords(WordList words, std::string_view) {
    return parseList(words);
}

Argument inputsFromWords(WordList words, std::string_view) {
    return parseInputs(words);
}

Argument sizeMapFromWords(WordList words, std::string_view name) {
    return parseSizeMap(words, name);
}

Argument filesFromWords(WordList words, std::string_view) {
    std::vector<std::string> paths;
    for (const std::string& typed : words)
        paths.append_range(std::filesystem::exists(typed) ? std::vector{typed} : parseList({&typed, 1}));
    return paths;
}

Argument integersFromWords(WordList words, std::string_view name) {
    return parseIntegers(joined(words, ","), name);
}

Argument realFromWords(WordList words, std::string_view name) {
    return parseReal(words.front(), name);
}

Argument sizesFromWords(WordList words, std::string_view) {
    return parseSizes(words.front());
}

Argument specsFromWords(WordList words, std::string_view name) {
    return asNodeSpecs(parseJson(words.front()), name);
}

Argument literalFromWords(WordList words, std::string_view) {
    return Literal{parseLiteral(words.front(), AttributeKind::None)};
}

Argument arrayFromWords(WordList words, std::string_view name) {
    return trimmed(words.front()).starts_with('{') ? arrayFromJson(parseJson(words.front()), name) : words.front();
}

Argument pairsFromWords(WordList words, std::string_view name) {
    return parsePairs(words, name);
}

Argument attributesFromWords(WordList words, std::string_view name) {
    return parseAttributes(words, name);
}

} // namespace

const ParameterKind& kindOf(const Parameter& parameter) {
    using enum ParameterKind::Words;
    using enum ParameterKind::Refers;
    using T = ParameterType;
    static const std::vector<ParameterKind> kinds{
        {T::Flag, None, Nothing, "", one<asFlag>, jsonWord<asFlag>},
        {T::Integer, One, Nothing, "N", one<asInteger>, jsonWord<asInteger>},
        {T::Integers, Repeated, Nothing, "N,N", listOf<asInteger>, integersFromWords, "0, 3, 8-15"},
        {T::Real, One, Nothing, "X", one<asReal>, realFromWords},
        {T::Text, One, Nothing, "TEXT", one<asText>, word},
        {T::Names, Repeated, Nothing, "NAME,NAME", listOf<asText>, listFromWords, "Optional"},
        {T::Choice, One, Nothing, "", one<asText>, word},
        {T::Choices, Repeated, Nothing, "", listOf<asText>, listFromWords},
        {T::SizesByName, Repeated, Nothing, "NAME=SIZE", one<asSizeMap>, sizeMapFromWords},
        {T::Size, One, Nothing, "SIZE", one<asSize>, word},
        {T::Sizes, One, Nothing, "SIZE,SIZE", listOf<asSize>, sizesFromWords, "batch, 3, 224, 224"},
        {T::Node, One, Nodes, "NODE", one<asText>, word},
        {T::Nodes, Repeated, Nodes, "NODE,NODE", listOf<asText>, listFromWords},
        {T::Value, One, Values, "VALUE", one<asText>, word},
        {T::Values, Repeated, Values, "VALUE,VALUE", listOf<asText>, listFromWords},
        {T::Input, One, Values, "VALUE", one<asInput>, word},
        {T::Inputs, Repeated, Values, "VALUE,VALUE", listOf<asInput>, inputsFromWords},
        {T::Outputs, Repeated, Values, "VALUE,VALUE", listOf<asText>, listFromWords},
        {T::Graph, One, Nothing, "GRAPH", one<asText>, word},
        {T::Operator, One, Nothing, "OPERATOR", one<asText>, word},
        {T::Attributes, Repeated, Nothing, "NAME=VALUE", one<asLiterals>, attributesFromWords},
        {T::Literal, One, Nothing, "LITERAL", literalFromJson, literalFromWords, "Leave empty to remove it"},
        {T::NodeSpecs, One, Nothing, "JSON", one<asNodeSpecs>, specsFromWords},
        {T::Pairs, Repeated, Nothing, "NAME=VALUE", one<asNameMap>, pairsFromWords},
        {T::Array, One, Files, "FILE", arrayFromJson, arrayFromWords},
        {T::File, One, Files, "FILE", one<asText>, word},
        {T::Samples, One, Files, "FOLDER", one<asText>, word, "Optional: a folder of .npz files or images"},
        {T::Target, One, Files, "TARGET", one<asText>, word, R"(A file that holds {"opset": 13}, or operators)"},
        {T::Files, Several, Files, "FILE", listOf<asText>, filesFromWords},
        {T::FilesByName, Repeated, Files, "ID=FILE", one<asNameMap>, pairsFromWords, "7=model.onnx, 8=other.onnx"}};
    return *std::ranges::find(kinds, parameter.type, &ParameterKind::type);
}

Argument asArgument(const Parameter& parameter, const Json& json, const Path& folder) {
    const ParameterKind& kind = kindOf(parameter);
    Argument argument = kind.fromJson(json, parameter.name);
    if (kind.refersTo == ParameterKind::Refers::Files)
        for (std::string* path : textsIn(argument))
            *path = (folder / *path).string();
    return argument;
}

Argument parseArgument(const Parameter& parameter, std::span<const std::string> words) {
    const ParameterKind& kind = kindOf(parameter);
    if (kind.words <= ParameterKind::Words::One && words.size() != 1)
        refuse("'{}' takes one value.", parameter.name);
    return kind.fromWords(words, parameter.name);
}

std::string placeholderFor(const Parameter& parameter) {
    return parameter.choices.empty() ? std::string(kindOf(parameter).placeholder) : joined(parameter.choices, "|");
}

std::vector<std::string*> textsIn(Argument& argument) {
    std::vector<std::string*> texts;
    if (auto* only = std::get_if<std::string>(&argument))
        texts.push_back(only);
    else if (auto* list = std::get_if<std::vector<std::string>>(&argument))
        for (std::string& item : *list)
            texts.push_back(&item);
    else if (auto* map = std::get_if<NameMap>(&argument))
        for (std::string& value : *map | std::views::values)
            texts.push_back(&value);
    return texts;
}

} // namespace netwright

#pragma once

#include "core/edits/parameters/parameter.h"
#include "core/formats/json_file.h"

namespace netwright {

/// How the arguments of one type of parameter are written and read, in recipes, flags and forms.
struct ParameterKind {
    /// How many words its flag takes: none, one, one each time that it is given, or several at once.
    enum class Words { None, One, Repeated, Several };
    /// What its texts stand for, if anything.
    enum class Refers { Nothing, Nodes, Values, Files };

    ParameterType type;
    Words words = Words::One;
    Refers refersTo = Refers::Nothing;
    /// For help: "NODE,NODE".
    std::string_view placeholder;
    /// Both refuse what does not fit, and get the parameter's name for that.
    Argument (*fromJson)(const Json& json, std::string_view name) = nullptr;
    Argument (*fromWords)(std::span<const std::string> words, std::string_view name) = nullptr;
    /// For an empty field of a form.
    std::string_view example;
};

const ParameterKind& kindOf(const Parameter& parameter);

/// From a recipe, whose paths are relative to `folder`.
Argument asArgument(const Parameter& parameter, const Json& json, const Path& folder);
/// From each use of its flag. Lists are "a,b" or JSON, maps are "a=b,c=d" or JSON, and so are attributes.
Argument parseArgument(const Parameter& parameter, std::span<const std::string> words);
std::string placeholderFor(const Parameter& parameter);

/// The one text of an argument, the items of its list or the values of its map.
std::vector<std::string*> textsIn(Argument& argument);

} // namespace netwright

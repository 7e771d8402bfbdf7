#pragma once

#include "core/edits/edit.h"

/// Steps and arguments from text: recipe files, command-line flags and form fields.
namespace netwright {

/// A recipe is a plain list, so its first step carries the version of the format. One with none is of version 1.
constexpr int recipeVersion = 1;
constexpr const char* recipeVersionMember = "recipe_version";

/// Reads a JSON list of steps. Paths in it are relative to its folder.
std::vector<Step> readRecipe(const Path& path);
std::vector<Step> parseRecipe(std::string_view json, const Path& folder = {});

/// An argument from each use of its flag. Lists are "a,b" or JSON, maps are "a=b,c=d" or JSON, and so are attributes.
Argument parseArgument(const Parameter& parameter, std::span<const std::string> words);

/// An attribute's value as typed into a form: "0.5", "1, 1", "same_upper", or JSON.
AttributeValue parseLiteral(std::string_view typed, AttributeKind kind);

/// How a parameter's value is written on the command line, for help: "A,B", "NAME=VALUE".
std::string placeholderFor(const Parameter& parameter);

/// The names in words that are each "a,b" or a JSON list.
std::vector<std::string> parseList(std::span<const std::string> words);

/// The text that parseList reads back as this list.
std::string formatList(std::span<const std::string> items);

} // namespace netwright

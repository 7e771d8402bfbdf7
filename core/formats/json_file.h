#pragma once

#include "core/files/source_file.h"
#include "core/graph/record.h"

#include <nlohmann/json.hpp>

/// For formats that are JSON, or are decoded to it.
namespace netwright {

using Json = nlohmann::ordered_json;

/// Refuses, with a sentence about `subject`, what is not JSON or is nested too deep to walk. Comments are skipped.
Json parseJson(std::string_view source, std::string_view subject = "It");
Json readJson(const SourceFile& file);

Record recordOf(const Json& json);
/// An empty object for an empty record.
Json jsonIn(const Record& record);

/// A JSON library's message without its own codes.
std::string errorTextOf(const Json::exception& error);

} // namespace netwright

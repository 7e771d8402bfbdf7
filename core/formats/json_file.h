#pragma once

#include "core/base/source_file.h"
#include "core/graph/record.h"

#include <nlohmann/json.hpp>

/// For formats that are JSON, or are decoded to it.
namespace netwright {

using Json = nlohmann::ordered_json;

/// Refuses a file that is not JSON, or that is nested too deep to walk.
Json readJson(const SourceFile& file);

Record recordOf(const Json& json);
/// An empty object for an empty record.
Json jsonIn(const Record& record);

/// A JSON library's message without its own codes.
std::string complaintOf(const Json::exception& error);

} // namespace netwright

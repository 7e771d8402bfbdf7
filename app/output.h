#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

/// All printing goes through here, which keeps names in a file from sending control codes to the terminal.
namespace netwright {

using Json = nlohmann::ordered_json;
using Rows = std::vector<std::vector<std::string>>;

void printLine(std::string_view line);
void printError(std::string_view message);
void printJson(const Json& json);

/// Refuses if not all that was printed has been written, as to a full disk.
void finishOutput();

/// In aligned columns, under a heading if there is one.
void printTable(std::string_view heading, const Rows& rows);

} // namespace netwright

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace netwright {

struct CsvTable {
    /// A comma, or the semicolon or tab that the first line uses in its place.
    char separator = ',';
    /// Without blank lines. Cells are trimmed.
    std::vector<std::vector<std::string>> rows;
};

/// Quotes work as in RFC 4180. Refuses one that is not closed.
CsvTable parseCsv(std::string_view source);

} // namespace netwright

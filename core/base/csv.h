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

/// UTF-8 with a byte order mark. A cell that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csvForSpreadsheets(const std::vector<std::vector<std::string>>& rows);

} // namespace netwright

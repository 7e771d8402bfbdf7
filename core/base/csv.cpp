#include "core/base/csv.h"

#include "core/base/error.h"

#include <algorithm>
#include <utility>

namespace netwright {

CsvTable parseCsv(std::string_view source) {
    source = withoutByteOrderMark(source);
    const std::string_view firstLine = trimmed(source).substr(0, trimmed(source).find_first_of("\r\n"));
    CsvTable table{firstLine.contains('\t') ? '\t' : firstLine.contains(';') ? ';' : ','};
    std::vector<std::string> row;
    std::string cell;
    bool isQuoted = false;
    for (std::size_t at = 0; at <= source.size(); ++at) {
        if (at == source.size() && isQuoted)
            refuse("Row {} has a quotation mark that is not closed.", table.rows.size() + 1);
        const char letter = at < source.size() ? source[at] : '\n';
        const bool endsRow = letter == '\n' || letter == '\r';
        if (isQuoted && source.substr(at).starts_with("\"\"")) {
            cell += source[at++];
        } else if (letter == '"' && (isQuoted || trimmed(cell).empty())) {
            isQuoted = !isQuoted;
        } else if (isQuoted || (!endsRow && letter != table.separator)) {
            cell += letter;
        } else {
            row.emplace_back(trimmed(std::exchange(cell, {})));
            if (endsRow && !std::ranges::all_of(row, &std::string::empty))
                table.rows.push_back(row);
            if (endsRow)
                row.clear();
        }
    }
    return table;
}

std::string csvForSpreadsheets(const std::vector<std::vector<std::string>>& rows) {
    std::string table = "\xef\xbb\xbf";
    for (const std::vector<std::string>& row : rows) {
        std::vector<std::string> cells;
        for (const std::string& cell : row) {
            const bool isFormula = trimmed(cell).find_first_of("=+-@") == 0;
            const bool isPlain = !isFormula && cell.find_first_of(",;\t\"\r\n") == std::string::npos;
            cells.push_back(isPlain ? cell : text("\"{}{}\"", isFormula ? "'" : "", replaced(cell, "\"", "\"\"")));
        }
        table += joined(cells, ",") + "\r\n";
    }
    return table;
}

} // namespace netwright

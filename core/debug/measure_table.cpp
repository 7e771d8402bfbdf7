#include "core/debug/measure_table.h"

#include "core/base/csv.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/json_file.h"
#include "core/graph/address.h"

#include "core/graph/dialect.h"
#include <cmath>

namespace netwright {
namespace {

constexpr std::int64_t largestTable = 256'000'000;
constexpr std::size_t mostMeasures = 100;

struct MeasuredRow {
    std::string name;
    std::vector<std::pair<std::string, double>> amounts;
};

std::optional<double> numberInCell(const std::string& cell, char separator) {
    // Spreadsheets separate cells by something else than commas where the comma is the decimal mark.
    return parseNumber(separator == ';' ? replaced(cell, ",", ".") : cell);
}

std::vector<MeasuredRow> rowsOfCsv(std::string_view source) {
    const auto [separator, cells] = parseCsv(source);
    if (cells.empty())
        return {};
    const auto isNumber = [&](const std::string& cell) { return numberInCell(cell, separator).has_value(); };
    const bool hasHeader = std::ranges::none_of(cells.front() | std::views::drop(1), isNumber);
    const auto body = std::span(cells).subspan(hasHeader ? 1 : 0);
    std::vector<MeasuredRow> rows;
    for (const std::vector<std::string>& row : body) {
        if (row.size() > cells.front().size())
            refuse("The row of '{}' has {}, and the first row has {}.", row.front(), countOf(row, "cell"),
                   cells.front().size());
        rows.push_back({row.front()});
    }
    for (std::size_t column = 1; column < cells.front().size(); ++column) {
        const auto isFilled = [&](const std::vector<std::string>& row) {
            return column < row.size() && !row[column].empty();
        };
        // A column of words, such as the operator, is no measure.
        if (std::ranges::none_of(body, [&](const auto& row) { return isFilled(row) && isNumber(row[column]); }))
            continue;
        const std::string title =
            hasHeader && isFilled(cells.front()) ? cells.front()[column] : text("column {}", column + 1);
        for (const auto& [row, measured] : std::views::zip(body, rows)) {
            if (!isFilled(row))
                continue;
            const std::optional<double> number = numberInCell(row[column], separator);
            if (!number)
                refuse("'{}' has '{}' under '{}', which is not a number.", row.front(), row[column], title);
            measured.amounts.emplace_back(title, *number);
        }
    }
    return rows;
}

std::vector<MeasuredRow> rowsOfJson(const Json& json) {
    std::vector<MeasuredRow> rows;
    for (const auto& [key, item] : json.items()) {
        MeasuredRow row{json.is_object() ? key : ""};
        if (item.is_number())
            row.amounts.emplace_back("value", item.get<double>());
        for (const auto& [title, cell] : item.items()) {
            if (!item.is_object())
                break;
            if (cell.is_number())
                row.amounts.emplace_back(title, cell.get<double>());
            else if (json.is_array() && cell.is_string() && (title == "name" || title == "address" || title == "node"))
                row.name = cell.get<std::string>();
        }
        if (!row.name.empty())
            rows.push_back(std::move(row));
    }
    return rows;
}

/// Runtimes name a layer after its node, or after the value that it gives.
NodeId nodeNamed(const std::string& name, const Model& model, Addresses& addresses,
                 const std::unordered_set<std::string_view>& names) {
    if (!names.contains(name) && !name.contains('#') && !name.contains('>'))
        return {};
    try {
        return addresses.node(name);
    } catch (const Refusal&) {
        try {
            return model.value(addresses.value(name)).producer;
        } catch (const Refusal&) {
            return {};
        }
    }
}

/// By the module's own name and by its whole path, for the modules that are one node. A name that several have is
/// empty.
std::unordered_map<std::string, NodeId> nodesByModule(const Model& model) {
    std::unordered_map<std::string, NodeId> nodes;
    for (const NodeId id : model.graph(model.root).nodes) {
        const std::vector<std::string> scope = model.dialect->scopeOf(model.node(id));
        if (scope.empty() || model.dialect->isConstant(model.node(id)))
            continue;
        for (const std::string& name : {scope.back(), joined(scope, ".")})
            if (const auto [known, isNew] = nodes.emplace(name, id); known->second != id)
                known->second = {};
    }
    return nodes;
}

MeasureTable tableOf(std::span<const MeasuredRow> rows, const Model& model) {
    std::unordered_set<std::string_view> names;
    for (const NodeId node : model.allNodes())
        names.insert(model.node(node).name);
    for (const ValueId value : model.allValues())
        names.insert(model.value(value).name);
    Addresses addresses(model);
    const std::unordered_map<std::string, NodeId> modules = nodesByModule(model);
    MeasureTable table;
    std::unordered_set<NodeId> seen;
    for (const auto& [name, amounts] : rows) {
        NodeId node = name.empty() ? NodeId{} : nodeNamed(name, model, addresses, names);
        node = !node && modules.contains(name) ? modules.at(name) : node;
        if (!node) {
            table.unmatched.push_back("'" + name + "'");
            continue;
        }
        if (!seen.insert(node).second)
            refuse("It has two rows for {}.", addresses.mention(node));
        ++table.matchedRows;
        for (const auto& [title, amount] : amounts) {
            auto measure = std::ranges::find(table.measures, title, &MeasureTable::Measure::name);
            if (measure == table.measures.end())
                measure = table.measures.insert(measure, {title, std::vector(model.nodeCapacity(), std::nan(""))});
            if (table.measures.size() > mostMeasures)
                refuse("It has more than {} measures.", mostMeasures);
            measure->amounts[node.index] = amount;
        }
    }
    if (table.matchedRows == 0 && !rows.empty())
        refuse("No row names a node of the model. The first is {}{}.", table.unmatched.front(),
               model.graph(model.root).nodes.empty()
                   ? ""
                   : text(", and a node's name is like '{}'", addresses.of(model.graph(model.root).nodes.back())));
    if (table.measures.empty())
        refuse("It has no numbers. Each row needs a node's name, and then a number for each measure.");
    return table;
}

} // namespace

const MeasureTable::Measure& MeasureTable::measure(std::string_view name) const {
    const auto found = std::ranges::find(measures, name, &Measure::name);
    if (found == measures.end())
        refuse("The table has no measure '{}'. It has {}.", name,
               listed(std::vector(std::from_range, measures | std::views::transform(&Measure::name))));
    return *found;
}

std::string MeasureTable::describeUnmatched() const {
    if (unmatched.empty())
        return "";
    return text("{} of {} fit no single node: {}.", grouped(std::ssize(unmatched)),
                counted(matchedRows + std::ssize(unmatched), "row"), listed(unmatched, 3));
}

MeasureTable readMeasureTable(const Path& file, const Model& model) {
    const SourceFile source(file);
    try {
        if (source.size() > largestTable)
            refuse("It is larger than {}.", humanBytes(largestTable));
        const std::string bytes = source.read(0, source.size());
        if (!looksLikeText(bytes))
            refuse("It is not UTF-8 text. Save it as \"CSV UTF-8\".");
        const bool isJson = lowercase(file.extension().string()) == ".json";
        return tableOf(isJson ? rowsOfJson(parseJson(bytes)) : rowsOfCsv(bytes), model);
    } catch (const Refusal& cause) {
        refuse("The table '{}' cannot be used. {}", file.string(), cause.what());
    }
}

} // namespace netwright

#include "core/analysis/query/cost.h"

#include "app/command.h"
#include "app/output.h"
#include "core/base/error.h"

#include "app/sizes.h"
#include "core/formats/open.h"
#include "core/graph/address.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace netwright {
namespace {

Json toJson(const Cost& cost) {
    return {{"multiply_accumulates", cost.multiplyAccumulates},
            {"parameters", cost.parameters},
            {"activation_bytes", cost.activationBytes},
            {"estimated", cost.estimated}};
}

ExitStatus runCost(const Invocation& given) {
    const std::string by = given.has("--by") ? given.one("--by") : "operator";
    if (by != "operator" && by != "group" && by != "node")
        refuse("--by takes operator, group or node, not '{}'.", by);
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const GraphId graph = Addresses(version->model).graph(given.one("--graph"));
    const Costs costs(version, sizesFor(*version, given));
    const Cost total = costs.of(version->model.graph(graph).nodes);
    std::vector<CostRow> rows = costRows(costs, graph,
                                         by == "node"    ? CostGrouping::Node
                                         : by == "group" ? CostGrouping::Group
                                                         : CostGrouping::Operator);
    std::ranges::stable_sort(rows, std::greater(), [](const CostRow& row) {
        return std::pair(row.cost.multiplyAccumulates, row.cost.activationBytes);
    });

    if (given.has("--json")) {
        Json json{{"total", toJson(total)}, {"rows", Json::array()}};
        for (const CostRow& row : rows)
            json["rows"].emplace_back(Json{{"name", row.name}, {"nodes", row.nodes.size()}}).update(toJson(row.cost));
        printJson(json);
        return Done;
    }
    rows.push_back({.name = "Total", .cost = total});
    Rows table{{"Name", "", "Multiply-accumulates", "Parameters", "Activations"}};
    for (const auto& [name, detail, nodes, cost] : rows)
        table.push_back({name, detail, grouped(cost.multiplyAccumulates), grouped(cost.parameters),
                         humanBytes(cost.activationBytes)});
    printTable("", table);
    if (total.estimated)
        printLine("Dimensions and trip counts that are unknown, or that --size gives no number, count as 1.");
    return Done;
}

} // namespace

Command costCommand() {
    return {"cost",
            "Count multiply-accumulates, parameters and activation bytes",
            {fileOption(),
             {"--by", "A row for each operator (the default), group or node", Option::Takes::One, "WHAT"},
             sizeOption(),
             graphOption(),
             jsonOption()},
            "",
            runCost};
}

} // namespace netwright

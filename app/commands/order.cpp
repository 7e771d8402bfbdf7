#include "app/command.h"
#include "app/output.h"
#include "core/analysis/schedule.h"
#include "core/base/text.h"
#include "core/edits/recipe.h"
#include "core/formats/open.h"
#include "core/graph/address.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

ExitStatus run(const Invocation& given) {
    ScheduleRequest request{.by = given.has("--by") ? orderNamed(given.one("--by")) : OrderKind::File,
                            .hideConstants = given.has("--hide-constants"),
                            .hideShapeOperators = given.has("--hide-shape-ops")};
    const Model model = openModel(given.one("FILE"));
    Addresses addresses(model);
    for (const std::string& name : parseList(given.all("--outputs")))
        request.outputs.push_back(addresses.value(name));
    const Schedule schedule = makeSchedule(model, analyze(model), addresses.graph(given.one("--graph")), request);

    if (given.has("--json")) {
        Json steps = Json::array();
        for (const NodeId id : schedule.steps)
            steps.push_back(
                {{"index", addresses.positionOf(id)}, {"name", model.node(id).name}, {"op", model.node(id).op.type}});
        printJson({{"order", std::move(steps)}, {"peak_bytes", schedule.peakBytes}});
        return Done;
    }
    Rows rows{{"Step", "Node", "Operator", "Name"}};
    for (const NodeId id : schedule.steps)
        rows.push_back({std::to_string(rows.size()), text("#{}", addresses.positionOf(id)), model.node(id).op.type,
                        model.node(id).name});
    printTable("", rows);
    printLine("");
    printLine(text("Peak memory: {}, with unknown sizes counted as 1.", humanBytes(schedule.peakBytes)));
    return Done;
}

} // namespace

Command orderCommand() {
    std::string footer = "ORDERS:\n";
    for (const OrderName& order : orderNames())
        footer += text("  {:<15}{}\n", order.id, order.meaning);
    return {"order",
            "List the nodes in an execution order, with its peak memory",
            {fileOption(),
             {"--by", "The order; file by default", Option::Takes::One, "ORDER"},
             {"--outputs", "Keep only what these values depend on", Option::Takes::Repeated, "A,B"},
             {"--hide-constants", "Leave out Constant nodes", Option::Takes::Nothing},
             {"--hide-shape-ops", "Leave out the nodes that only compute a Reshape's target", Option::Takes::Nothing},
             graphOption(),
             jsonOption()},
            footer + "\nTo store an order: netwright edit FILE sort --by ORDER -o OUT",
            run};
}

} // namespace netwright

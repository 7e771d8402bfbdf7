#include "core/analysis/query/perimeter.h"
#include "core/analysis/schedule/schedule.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/abilities.h"

namespace netwright {
namespace {

void sort(Transaction& transaction, Arguments& arguments) {
    const auto& [model, analysis] = transaction.base();
    if (arguments.has("by") == arguments.has("order"))
        refuse("{}. Give either it or 'order'.", arguments.has("by") ? "'by' is one too many" : "'by' is missing");
    if (arguments.has("order")) {
        const std::vector<NodeId> given = arguments.nodes("order");
        const GraphId graph = commonGraph(model, given);
        transaction.model().editGraph(graph).nodes =
            makeSchedule(model, analysis, graph, {.given = given}, transaction.stop()).steps;
        return;
    }
    const ScheduleRequest request{orderNamed(arguments.get<std::string>("by"))};
    for (const GraphId graph : model.allGraphs())
        transaction.model().editGraph(graph).nodes =
            makeSchedule(model, analysis, graph, request, transaction.stop()).steps;
}

void setPriority(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    if (arguments.has("nodes") != arguments.has("priority"))
        refuse("Give both 'nodes' and 'priority', or neither.");
    if (arguments.has("nodes")) {
        for (const NodeId node : arguments.nodes("nodes"))
            model.setPriority(node, arguments.get<std::int64_t>("priority"));
        return;
    }
    for (const GraphId graph : model.allGraphs()) {
        std::int64_t position = 0;
        for (const NodeId node : model.graph(graph).nodes)
            model.setPriority(node, position++);
    }
}

void suggestPriority(const Model& model, const Selection& selection, Step& step) {
    if (!selection.nodes.empty())
        step.arguments["priority"] = model.node(selection.nodes.front()).priority;
}

} // namespace

std::vector<Edit> orderEdits() {
    return {
        {"sort",
         Promise::SameResults,
         {},
         "Stores an execution order as the order of the model's nodes, in subgraphs and functions too.",
         {{"by", ParameterType::Choice, "Order", "The order to store", false, orderIds()},
          {"order", ParameterType::Nodes, "Nodes",
           "Or the nodes of one graph, in an order of your own; the nearest valid one is stored", false}},
         {{"Order", "&Store Order in Model…", {"by"}}},
         sort},
        {"set_priority",
         Promise::SameResults,
         {need<StoresPriorities>},
         "Sets the priority of nodes: in the priority order, lower runs first. With no parameters, sets each node's to "
         "its position.",
         {{"nodes", ParameterType::Nodes, "Nodes", "The nodes to change", false},
          {"priority", ParameterType::Integer, "Priority", "Their new priority; the default is 0", false}},
         {{.menu = "Order",
           .title = "Set Pr&iority…",
           .fields = {"nodes", "priority"},
           .selected = "nodes",
           .summary = "In the priority order, the ready node with the lowest priority runs first."},
          {.menu = "Order",
           .title = "Set Priorities from P&ositions…",
           .summary = "Sets each node's priority to its position in the file."}},
         setPriority,
         nullptr,
         suggestPriority},
    };
}

} // namespace netwright

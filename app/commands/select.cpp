#include "app/command.h"
#include "app/output.h"
#include "core/analysis/query/perimeter.h"
#include "core/analysis/query/query.h"
#include "core/base/error.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/formats/open.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

constexpr auto reaches = std::to_array<std::pair<std::string_view, Reach>>({{"producers", Reach::Producers},
                                                                            {"consumers", Reach::Readers},
                                                                            {"readers", Reach::Readers},
                                                                            {"ancestors", Reach::Ancestors},
                                                                            {"descendants", Reach::Descendants},
                                                                            {"between", Reach::Between}});

Reach reachNamed(const std::string& name) {
    for (const auto& [id, reach] : reaches)
        if (id == name)
            return reach;
    refuse("--grow takes producers, consumers, ancestors, descendants or between, not '{}'.", name);
}

void printAsJson(const Model& model, std::span<const NodeId> nodes, const Perimeter& perimeter) {
    Addresses addresses(model);
    const auto positions = [&](std::span<const NodeId> ids) {
        Json list = Json::array();
        for (const NodeId id : ids)
            list.push_back(addresses.positionOf(id));
        return list;
    };
    const auto side = [&](std::span<const Crossing> crossings) {
        Json list = Json::array();
        for (const auto& [value, outside] : crossings)
            list.push_back({{"value", model.value(value).name},
                            {"node", outside ? Json(addresses.positionOf(outside)) : Json(-1)}});
        return list;
    };
    printJson({{"nodes", positions(nodes)},
               {"inputs", side(perimeter.inputs)},
               {"outputs", side(perimeter.outputs)},
               {"detours", positions(perimeter.detours)}});
}

void printAsTables(const Version& version, std::span<const NodeId> nodes, const Perimeter& perimeter) {
    const Model& model = version.model;
    Addresses addresses(model);
    Rows rows;
    for (const NodeId id : nodes)
        rows.push_back({text("#{}", addresses.positionOf(id)), model.node(id).op.type, model.node(id).name});
    printLine(countOf(nodes, "node"));
    printTable("", rows);
    const auto side = [&](std::string_view heading, std::span<const Crossing> crossings, std::string_view word,
                          std::string_view port) {
        rows.clear();
        for (const auto& [value, outside] : crossings)
            rows.push_back({model.value(value).name, describe(version.analysis.typeOf(value)),
                            text("{} {}", word, outside ? addresses.mention(outside) : std::string(port))});
        if (!rows.empty())
            printTable(heading, rows);
    };
    side("Enters", perimeter.inputs, "from", "the graph's inputs");
    side("Leaves", perimeter.outputs, "to", "the graph's outputs");
    rows.clear();
    for (const NodeId detour : perimeter.detours)
        rows.push_back({addresses.mention(detour)});
    if (!rows.empty())
        printTable("A path leaves the selection and comes back through", rows);
}

ExitStatus runSelect(const Invocation& given) {
    if (given.has("--nodes") == given.has("--query"))
        refuse("Give either --nodes or --query.");
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const Model& model = version->model;
    Addresses addresses(model);
    GraphId graph = addresses.graph(given.one("--graph"));
    std::vector<NodeId> nodes;
    if (given.has("--nodes")) {
        const std::string within = graph == model.root ? "" : addresses.of(graph) + ">";
        for (const std::string& address : parseList(given.all("--nodes")))
            nodes.push_back(addresses.node(within + address));
        graph = commonGraph(model, nodes);
    } else {
        const Query query(given.one("--query"));
        if (query.empty())
            refuse("The query is empty.");
        nodes = model.graph(graph).nodes;
        std::erase_if(nodes, [&](NodeId node) { return !query.matches(*version, node); });
    }

    const Topology topology(model, graph);
    nodes = grow(model, topology, {nodes}, given.has("--grow") ? reachNamed(given.one("--grow")) : Reach::Nothing,
                 parseList(given.all("--ops")));
    const Perimeter perimeter = findPerimeter(model, topology, nodes);
    given.has("--json") ? printAsJson(model, nodes, perimeter) : printAsTables(*version, nodes, perimeter);
    return Done;
}

} // namespace

Command selectCommand() {
    return {"select",
            "List some nodes with their perimeter: the values that enter and leave them",
            {fileOption(),
             {"--nodes", "Nodes by name, or as #N by position", Option::Takes::Repeated, "A,B"},
             {"--query", "Nodes that match a search", Option::Takes::One, "QUERY"},
             {"--grow", "Add their producers, consumers, ancestors or descendants, or all that is between them",
              Option::Takes::One, "REACH"},
             {"--ops", "Then keep only nodes of these operator types", Option::Takes::Repeated, "A,B"},
             graphOption(),
             jsonOption()},
            "A query is words that must all hold: part of a name, op:Conv|Gemm, name:N, value:V,\n"
            "scope:layer1, type:float16, shape:*x56x56 or strides=2,2. A * is anything; a leading - negates.",
            runSelect};
}

} // namespace netwright

#include "core/layout/graphviz/dot.h"

#include <graphviz/gvc.h>
#include <graphviz/gvplugin.h>

#include <array>
#include <cmath>
#include <format>
#include <memory>
#include <sstream>
#include <utility>
#include <vector>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace netwright {
namespace {

constexpr double pointsPerInch = 72;
/// The width of every vertex, and the unit of the gaps between them.
constexpr int unit = 2;

/// With the plugin linked in, an installed copy needs no plugin files or configuration.
GVC_t* context() {
    static std::array<lt_symlist_t, 2> plugins{
        {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {nullptr, nullptr}}};
    static GVC_t* const shared = gvContextPlugins(plugins.data(), 0);
    return shared;
}

Agsym_t* declare(Agraph_t* graph, int kind, std::string name, const std::string& fallback) {
    return agattr(graph, kind, name.data(), fallback.c_str());
}

std::string inches(int points) {
    return std::format("{:.4f}", points / pointsPerInch);
}

} // namespace

std::string answerWithDot(const std::string& request) {
    GVC_t* gvc = context();
    std::string graphName = "piece";
    const std::unique_ptr<Agraph_t, decltype(&agclose)> owner(agopen(graphName.data(), Agdirected, nullptr), agclose);
    Agraph_t* graph = owner.get();
    declare(graph, AGRAPH, "nodesep", inches(unit));
    declare(graph, AGRAPH, "mclimit", "0.01");
    declare(graph, AGRAPH, "splines", "none");
    declare(graph, AGNODE, "shape", "box");
    declare(graph, AGNODE, "label", "");
    declare(graph, AGNODE, "fixedsize", "true");
    Agsym_t* rankAttribute = declare(graph, AGRAPH, "rank", "");
    declare(graph, AGNODE, "width", inches(unit));
    Agsym_t* lengthAttribute = declare(graph, AGEDGE, "minlen", "1");

    Agsym_t* weightAttribute = declare(graph, AGEDGE, "weight", "1");

    std::istringstream in(request);
    std::size_t vertexCount = 0;
    std::size_t linkCount = 0;
    in >> vertexCount >> linkCount;
    std::vector<Agnode_t*> vertices(vertexCount);
    Agraph_t* row = nullptr;
    Agnode_t* neighbour = nullptr;
    for (int vertex = 0, rank = 0, distance = 0, lastRank = -1; vertexCount > 0 && in >> vertex >> rank >> distance;
         --vertexCount) {
        Agnode_t* node = vertices.at(vertex) = agnode(graph, std::to_string(vertex).data(), 1);
        if (std::exchange(lastRank, rank) != rank) {
            row = agsubg(graph, ("r" + std::to_string(rank)).data(), 1);
            agxset(row, rankAttribute, "same");
        } else {
            // Dot points an edge within a rank from left to right, which fixes the order, and makes it `minlen` gaps
            // long.
            agxset(agedge(graph, neighbour, node, nullptr, 1), lengthAttribute,
                   std::to_string(distance / unit - 1).c_str());
        }
        agsubnode(row, neighbour = node, 1);
    }
    for (std::size_t from = 0, to = 0, weight = 0; linkCount > 0 && in >> from >> to >> weight; --linkCount)
        agxset(agedge(graph, vertices.at(from), vertices.at(to), nullptr, 1), weightAttribute,
               std::to_string(weight).c_str());
    if (!in || gvLayout(gvc, graph, "dot") != 0)
        return "";

    // gvLayout can report success after giving up, which leaves the vertices without a height on the page.
    std::string answer;
    bool placed = true;
    for (Agnode_t* vertex : vertices) {
        placed = placed && ND_coord(vertex).y > 0 && std::isfinite(ND_coord(vertex).x);
        answer += std::to_string(std::lround(ND_coord(vertex).x)) + ' ';
    }
    gvFreeLayout(gvc, graph);
    return placed ? answer : "";
}

} // namespace netwright

#include "core/layout/graphviz/dot.h"

#include <graphviz/gvc.h>
#include <graphviz/gvplugin.h>

#include <array>
#include <cmath>
#include <format>
#include <map>
#include <memory>
#include <sstream>
#include <vector>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace netwright {
namespace {

constexpr double pointsPerInch = 72;
constexpr int gapBetweenVertices = 14;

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
    declare(graph, AGRAPH, "nodesep", inches(gapBetweenVertices));
    declare(graph, AGRAPH, "splines", "none");
    declare(graph, AGNODE, "shape", "box");
    declare(graph, AGNODE, "label", "");
    declare(graph, AGNODE, "fixedsize", "true");
    Agsym_t* rankAttribute = declare(graph, AGRAPH, "rank", "");
    Agsym_t* widthAttribute = declare(graph, AGNODE, "width", "0.01");
    Agsym_t* orderingAttribute = declare(graph, AGNODE, "ordering", "");
    Agsym_t* weightAttribute = declare(graph, AGEDGE, "weight", "1");

    std::istringstream in(request);
    std::size_t vertexCount = 0;
    std::size_t linkCount = 0;
    in >> vertexCount >> linkCount;
    std::vector<Agnode_t*> vertices;
    std::map<int, Agraph_t*> ranks;
    std::vector<int> ordered;
    for (int rank = 0, width = 0; vertices.size() < vertexCount && in >> rank >> width >> ordered.emplace_back();) {
        vertices.push_back(agnode(graph, std::to_string(vertices.size()).data(), 1));
        Agraph_t*& row = ranks[rank];
        if (!row) {
            row = agsubg(graph, ("r" + std::to_string(rank)).data(), 1);
            agxset(row, rankAttribute, "same");
        }
        agsubnode(row, vertices.back(), 1);
        if (width > 0)
            agxset(vertices.back(), widthAttribute, inches(width).c_str());
    }
    for (std::size_t from = 0, to = 0, weight = 0; linkCount > 0 && in >> from >> to >> weight; --linkCount) {
        // A box's links come in argument order, and are to arrive in it. Dot gets the graph upside down, because it
        // starts from the order in which edges leave a node, and from there rarely has a crossing to undo.
        if (agfstout(graph, vertices.at(to)) && ordered[to] != 0)
            agxset(vertices[to], orderingAttribute, "out");
        agxset(agedge(graph, vertices[to], vertices.at(from), nullptr, 1), weightAttribute,
               std::to_string(weight).c_str());
    }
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

#include "core/web_page/views.h"

#include "core/analysis/groups/group_memory.h"
#include "core/base/error.h"
#include "core/graph/address.h"
#include "core/web_page/json_table.h"
#include "core/web_page/scene_svg.h"

#include <deque>

namespace netwright {
namespace {

class ViewDrawer {
public:
    ViewDrawer(const VersionPtr& version, const ViewOptions& options, Layouter& layouter, const std::stop_token& stop)
        : m_version(*version), m_model(version->model), m_options(options), m_layouter(layouter), m_stop(stop),
          m_costs(typicalCosts(version, options.sizes, stop)) {}

    PageViews draw(GraphId first) {
        wantGraph(first, -1);
        drawWanted();
        // A function that nothing calls is found by searching.
        if (first == m_model.root)
            for (const GraphId function : m_model.functions)
                wantGraph(function, 0);
        drawWanted();
        m_result.data = {
            {"views", std::move(m_views)}, {"pictures", m_pictures.take()}, {"viewOfGraph", m_viewOfGraph}};
        return std::move(m_result);
    }

private:
    struct Wanted {
        std::string title;
        int parent = -1;
        GraphId graph;
        std::vector<NodeId> focus;
        std::optional<BlockInRoom> block;
    };

    int want(Wanted view) {
        m_wanted.push_back(std::move(view));
        return static_cast<int>(m_wanted.size()) - 1;
    }

    void wantGraph(GraphId graph, int parent) {
        if (const std::string key = std::to_string(graph.index); !m_viewOfGraph.contains(key))
            m_viewOfGraph[key] = want({.title = titleOf(m_model, graph), .parent = parent, .graph = graph});
    }

    /// One view or, of a run of alike blocks, one for each.
    Json wantInsideOf(const Box& box, int parent) {
        const GraphId graph = m_model.node(box.members.front()).graph;
        if (!box.block->source)
            return Json::array({want({.title = box.title, .parent = parent, .graph = graph, .focus = box.members})});
        const auto& [whole, room] = *box.block->source;
        const std::shared_ptr<const Overview> overview = overviewOf(m_version, graph, room);
        Json views = Json::array();
        for (std::size_t member = 0; member < std::max<std::size_t>(whole.repeats.size(), 1); ++member) {
            const Block block = whole.isRun() ? whole.member(member) : whole;
            std::string title = whole.isRun() ? overview->captionOf(m_version, block).title : box.title;
            if (box.run)
                title += text(" ({} of {})", box.run->first + member + 1, box.run->total);
            views.push_back(want({.title = std::move(title),
                                  .parent = parent,
                                  .graph = graph,
                                  .focus = {std::from_range, overview->nodesOf(block)},
                                  .block = BlockInRoom{block, room}}));
        }
        return views;
    }

    static Json idsOf(ValueId one, const std::vector<ValueId>& several) {
        Json ids = Json::array();
        for (const ValueId value : several.empty() ? std::vector{one} : several)
            ids.push_back(value.index);
        return ids;
    }

    /// What a click on a box leads to: a node's id, some values, some views, or nothing.
    Json targetOf(const Box& box, int view) {
        if (box.kind == Box::Kind::Operator)
            for (const GraphId inner : innerGraphsOf(m_model, m_model.node(box.node)))
                wantGraph(inner, view);
        if (box.node)
            return box.node.index;
        if (box.isPort())
            return {{"values", idsOf(box.value, box.ports)}};
        if (box.kind == Box::Kind::Group && !box.members.empty())
            return {{"views", wantInsideOf(box, view)}};
        return nullptr;
    }

    void drawWanted() {
        while (m_views.size() < m_wanted.size()) {
            stopIfAsked(m_stop);
            const int view = static_cast<int>(m_views.size());
            Wanted wanted = std::move(m_wanted[view]);
            ViewOptions options = m_options;
            // A fused step would else be drawn as one box again.
            options.fuse = options.fuse && (wanted.block || wanted.focus.empty());
            options.focus = std::move(wanted.focus);
            options.focusedBlock = std::move(wanted.block);
            const Scene scene = drawGraph(m_version, wanted.graph, options, m_layouter, m_stop);
            SceneSvg svg = svgOfScene(scene, sharesOf(m_costs, scene, &m_wholes), options.marks.get());
            if (view == 0) {
                m_result.firstSvg = svg.withNames();
                m_result.firstHeight = scene.bounds().height;
            }
            Json boxes = Json::array();
            for (const Box& box : scene.boxes())
                boxes.push_back(targetOf(box, view));
            Json wires = Json::array();
            for (const Wire& wire : scene.wires())
                wires.push_back(idsOf(wire.value, wire.bundled));
            m_views.push_back({{"title", wanted.title},
                               {"parent", wanted.parent},
                               {"picture", m_pictures.positionOf(std::move(svg.withoutNames))},
                               {"names", svg.names},
                               {"boxes", std::move(boxes)},
                               {"wires", std::move(wires)}});
        }
    }

    const Version& m_version;
    const Model& m_model;
    const ViewOptions& m_options;
    Layouter& m_layouter;
    const std::stop_token& m_stop;
    Costs m_costs;
    WholeCosts m_wholes;

    std::deque<Wanted> m_wanted;
    std::map<std::string, int> m_viewOfGraph;
    Json m_views = Json::array();
    JsonTable m_pictures;
    PageViews m_result;
};

} // namespace

PageViews drawViews(const VersionPtr& version, GraphId first, const ViewOptions& options, Layouter& layouter,
                    const std::stop_token& stop) {
    return ViewDrawer(version, options, layouter, stop).draw(first);
}

} // namespace netwright

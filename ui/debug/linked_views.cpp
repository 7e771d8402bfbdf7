#include "ui/debug/linked_views.h"

#include <QScopedValueRollback>

#include <algorithm>

namespace netwright {

LinkedViews::LinkedViews(std::array<Document*, 2> documents, std::array<GraphView*, 2> views,
                         std::shared_ptr<const Diff> diff)
    : m_documents(documents), m_views(views), m_diff(std::move(diff)) {
    for (const int side : {0, 1}) {
        connect(&documents[side]->viewState(), &ViewState::selectionChanged, this,
                [this, side] { lead(side, &LinkedViews::shareSelection); });
        connect(&documents[side]->viewState(), &ViewState::viewChanged, this, [this, side] {
            if (m_leader == side || m_views[side]->underMouse())
                lead(side, &LinkedViews::shareGroups);
        });
        // A view also moves when its drawing arrives, and must then not drag the one that the user is working in.
        connect(views[side], &Canvas::viewportChanged, this,
                [this, side] { lead(m_views[side]->underMouse() ? side : m_leader, &LinkedViews::shareViewport); });
        connect(views[side], &Canvas::contentChanged, this, [this] { lead(m_leader, &LinkedViews::shareViewport); });
    }
}

NodeId LinkedViews::partnerOf(int side, NodeId node) const {
    return side == 0 ? m_diff->nodes.secondOf(node) : m_diff->nodes.firstOf(node);
}

void LinkedViews::lead(int side, void (LinkedViews::*act)(int)) {
    if (m_following)
        return;
    const QScopedValueRollback following(m_following, true);
    (this->*act)(m_leader = side);
}

void LinkedViews::shareSelection(int side) {
    const Selection& own = m_documents[side]->viewState().selection();
    Selection partners{.value = side == 0 ? m_diff->values.secondOf(own.value) : m_diff->values.firstOf(own.value)};
    for (const NodeId node : own.nodes)
        if (partnerOf(side, node))
            partners.nodes.push_back(partnerOf(side, node));
    Document& other = *m_documents[1 - side];
    if (own.nodes.size() > 1 || partners.empty())
        return other.viewState().select(partners);
    const GraphId home =
        partners.value ? other.model().value(partners.value).graph : other.model().node(partners.nodes.front()).graph;
    const bool isInMainGraph = m_documents[side]->viewState().graph() == m_documents[side]->model().root;
    other.viewState().reveal(isInMainGraph ? other.model().root : home, partners);
}

void LinkedViews::shareGroups(int side) {
    m_documents[1 - side]->viewState().changeView([&](ViewOptions& options) {
        for (const auto& [key, open] : m_documents[side]->viewState().viewOptions().open)
            options.open[key] = open;
        options.shownInRun = m_documents[side]->viewState().viewOptions().shownInRun;
    });
}

void LinkedViews::shareViewport(int side) {
    const GraphView& own = *m_views[side];
    GraphView& other = *m_views[1 - side];
    const QPointF middle = toQt(own.visibleArea()).center();
    std::vector<int> boxes = own.scene().boxesIn(own.visibleArea());
    std::erase_if(boxes, [&](int box) { return own.scene().boxes()[box].kind == Box::Kind::Frame; });
    std::ranges::sort(boxes, {}, [&](int box) {
        const Box& candidate = own.scene().boxes()[box];
        return std::pair(!own.overlay().selected.contains(candidate.node),
                         (toQt(candidate.rect).center() - middle).manhattanLength());
    });
    for (const int box : boxes)
        for (const NodeId node : own.scene().boxes()[box].nodes())
            if (const int partner = other.scene().boxOf(partnerOf(side, node)); partner >= 0) {
                Viewport viewport{.zoom = own.viewport().zoom};
                viewport.pin(toQt(other.scene().boxes()[partner].rect).center(),
                             own.viewport().toScreen(toQt(own.scene().boxes()[box].rect).center()));
                return other.setViewport(viewport);
            }
}

} // namespace netwright

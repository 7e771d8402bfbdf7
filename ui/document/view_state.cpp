#include "ui/document/view_state.h"

#include "ui/debug/debugger.h"
#include "ui/document/document.h"

namespace netwright {

ViewState::ViewState(Document& document) : m_document(document), m_trail{model().root} {}

const Model& ViewState::model() const {
    return m_document.model();
}

void ViewState::dropWhatIsGone() {
    m_trail.erase(std::ranges::find_if(m_trail, [this](GraphId id) { return !model().find(id); }), m_trail.end());
    if (m_trail.empty() || m_trail.front() != model().root)
        m_trail = {model().root};
    m_preview = {};
    m_topology.reset();
    m_selection = surviving(model(), graph(), std::move(m_selection));
}

void ViewState::refresh() {
    m_topology.reset();
    Q_EMIT graphChanged();
    Q_EMIT viewChanged();
    Q_EMIT selectionChanged();
}

void ViewState::focusOn(const std::vector<NodeId>& nodes) {
    const Selection kept = m_selection;
    Q_EMIT aboutToReveal();
    enter(nodes.empty() ? model().root : model().node(nodes.front()).graph);
    changeView([&](ViewOptions& options) { options.focus = nodes; });
    select(kept);
    Q_EMIT revealRequested();
}

void ViewState::changeView(const std::function<void(ViewOptions&)>& change) {
    const ViewOptions before = m_viewOptions;
    change(m_viewOptions);
    if (m_viewOptions.sizes != before.sizes)
        Q_EMIT sizesChanged();
    if (m_viewOptions != before)
        Q_EMIT viewChanged();
}

GraphId ViewState::scope() const {
    if (!m_selection.nodes.empty())
        return model().node(m_selection.nodes.front()).graph;
    const GraphId home = m_selection.value ? model().value(m_selection.value).graph : graph();
    return model().encloses(graph(), home) ? home : graph();
}

const Topology& ViewState::topology() {
    if (!m_topology || m_topology->graph() != scope())
        m_topology.emplace(model(), scope());
    return *m_topology;
}

void ViewState::enter(GraphId graph) {
    if (graph == m_trail.back() || !model().find(graph))
        return;
    // A body is reached through its parent, and a function from wherever one is.
    std::vector<GraphId> way{graph};
    while (!std::ranges::contains(m_trail, way.back()) && model().graph(way.back()).parent)
        way.push_back(model().graph(way.back()).parent);
    m_trail.erase(std::ranges::find(m_trail, way.back()), m_trail.end());
    m_trail.insert(m_trail.end(), way.rbegin(), way.rend());
    m_selection = {};
    m_viewOptions.focus.clear();
    refresh();
}

void ViewState::select(Selection selection) {
    const Selection before = std::exchange(m_selection, surviving(model(), graph(), std::move(selection)));
    std::vector<NodeId>& nodes = m_selection.nodes;
    if (nodes.size() > 1)
        std::ranges::sort(nodes, {}, [&order = topology()](NodeId id) { return order.position(id); });
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    if (m_selection != before)
        Q_EMIT selectionChanged();
}

void ViewState::reveal(GraphId graph, Selection selection) {
    Q_EMIT aboutToReveal();
    enter(graph);
    select(std::move(selection));
    Q_EMIT revealRequested();
}

void ViewState::setPreview(Changes preview) {
    m_preview = std::move(preview);
    Q_EMIT marksChanged();
}

void ViewState::setFound(std::vector<NodeId> found) {
    m_found = std::move(found);
    Q_EMIT marksChanged();
}

void ViewState::colourBy(Colouring colouring) {
    m_colouring = colouring;
    Q_EMIT marksChanged();
    if (colouring == Colouring::Time)
        m_document.debugger().withProfile([] {});
    else if (colouring > Colouring::Time && colouring < Colouring::Table)
        m_document.debugger().withTrace([] {});
}

void ViewState::colourBy(std::vector<double> amounts) {
    m_tableAmounts = std::move(amounts);
    colourBy(Colouring::Table);
}

} // namespace netwright

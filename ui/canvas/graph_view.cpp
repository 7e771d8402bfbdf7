#include "ui/canvas/graph_view.h"

#include "core/layout/diagram.h"
#include "ui/document/layout_workers.h"
#include "ui/text.h"

#include <QKeyEvent>

#include <ranges>

namespace netwright {

GraphView::GraphView(Document& document, QWidget* parent)
    : Canvas(parent), m_document(document), m_layouter(std::make_shared<Layouter>(LayoutWorkers{})) {
    describe = [this](const Hit& hit) { return toolTipFor(hit); };
    connect(&document, &Document::viewChanged, this, &GraphView::redraw);
    connect(&document, &Document::revealRequested, this, &GraphView::revealSelection);
    for (const auto signal : {&Document::selectionChanged, &Document::orderChanged, &Document::marksChanged})
        connect(&document, signal, this, &GraphView::refreshOverlay);

    connect(this, &Canvas::clicked, this, &GraphView::click);
    connect(this, &Canvas::doubleClicked, this, &GraphView::open);
    connect(this, &Canvas::bandStarted, this, [this](Qt::KeyboardModifiers modifiers) {
        m_selectedBeforeBand =
            modifiers.testFlag(Qt::ControlModifier) ? m_document.selection().nodes : std::vector<NodeId>();
    });
    connect(this, &Canvas::bandMoved, this, [this](const std::vector<int>& boxes) {
        Selection selection{m_selectedBeforeBand};
        for (const int box : boxes)
            selection.nodes.append_range(selectionOf(scene().boxes()[box]).nodes);
        m_document.select(std::move(selection));
    });
    connect(this, &Canvas::menuRequested, this, [this](const Hit& hit, QPoint position) {
        if (hit.wire || (hit.box && !overlay().selected.contains(hit.box->node)))
            click({.box = hit.box, .wire = hit.wire}, {});
        Q_EMIT contextMenuWanted(position);
    });
    redraw();
}

void GraphView::redraw() {
    m_drawJob.start(
        [version = m_document.version(), graph = m_document.graph(),
         layouter = m_layouter](const std::stop_token& stop) {
            return std::make_shared<const Scene>(drawGraph(*version, graph, *layouter, stop));
        },
        [this](const std::shared_ptr<const Scene>& drawn) { show(drawn); },
        [this](const QString& message) { Q_EMIT m_document.failed("The graph could not be drawn", message); });
}

void GraphView::show(std::shared_ptr<const Scene> scene) {
    const GraphId previous = std::exchange(m_drawnGraph, m_document.graph());
    m_drawn = m_document.version();
    m_viewports[previous] = viewport();
    setScene(std::move(scene));
    if (previous != m_drawnGraph)
        m_viewports.contains(m_drawnGraph) ? setViewport(m_viewports[m_drawnGraph]) : showStart();
    refreshOverlay();
    if (m_revealPending)
        revealSelection();
}

void GraphView::refreshOverlay() {
    const Model& model = m_document.model();
    Overlay marks{.selected = {std::from_range, m_document.selection().nodes},
                  .selectedValue = m_document.selection().value};
    // A constant has no box, so it shows as the rows that hold its value.
    if (const auto& nodes = m_document.selection().nodes;
        nodes.size() == 1 && model.dialect->isConstant(model.node(nodes[0])) && !model.node(nodes[0]).outputs.empty())
        marks.selectedValue = model.node(nodes[0]).outputs.front();

    // What happens inside a body is marked on the node that holds it.
    const auto holder = [&](NodeId node) {
        return model.find(node) ? holderIn(model, m_document.graph(), node) : NodeId{};
    };
    for (const NodeId node : m_document.preview().removed)
        (holder(node) == node ? marks.removed : marks.altered).insert(holder(node));
    for (const NodeId node : m_document.preview().altered)
        marks.altered.insert(holder(node));
    for (const NodeId node : m_document.found())
        marks.found.insert(holder(node));
    for (const Problem& problem : m_document.version()->analysis.problems)
        for (const NodeId node : problem.nodes) {
            marks.faulty.insert(holder(node));
            if (problem.kind == ProblemKind::Cycle)
                marks.onCycle.insert(node);
        }
    for (auto* nodes : {&marks.altered, &marks.found, &marks.faulty})
        nodes->erase(NodeId{});
    for (int step = 0; const NodeId node : m_document.schedule().steps)
        marks.steps.emplace(node, ++step);
    setOverlay(std::move(marks));
}

std::optional<Rect> GraphView::selectionBounds() const {
    std::vector<int> boxes{scene().boxOf(m_document.selection().value)};
    for (const NodeId node : m_document.selection().nodes)
        boxes.push_back(scene().boxOf(node));
    std::erase(boxes, -1);
    return boxes.empty() ? std::nullopt : std::optional(scene().boundsOf(boxes));
}

void GraphView::revealSelection() {
    m_revealPending = !isCurrent();
    if (const auto bounds = selectionBounds(); bounds && !m_revealPending)
        bringIntoView(*bounds);
}

Selection GraphView::selectionOf(const Box& box) const {
    return {box.node ? std::vector{box.node} : std::vector<NodeId>(), box.value};
}

void GraphView::click(const Hit& hit, Qt::KeyboardModifiers modifiers) {
    const bool toggles = modifiers.testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier);
    if (hit.row && !toggles && hit.row->kind == Row::Kind::Graph)
        return m_document.enter(hit.row->graph);
    if (hit.row && !toggles && hit.row->kind == Row::Kind::Tag)
        return m_document.reveal(m_document.graph(), {.value = hit.row->value});
    if (!hit.box)
        return toggles ? void() : m_document.select({.value = hit.value()});

    m_cursor = *hit.box;
    Selection selection = selectionOf(*hit.box);
    if (toggles) {
        const std::unordered_set<NodeId> own(std::from_range, selection.nodes);
        const bool wasSelected =
            std::ranges::all_of(own, [this](NodeId node) { return overlay().selected.contains(node); });
        selection = {m_document.selection().nodes};
        wasSelected ? void(std::erase_if(selection.nodes, [&](NodeId node) { return own.contains(node); }))
                    : selection.nodes.append_range(own);
    }
    m_document.select(std::move(selection));
}

void GraphView::open(const Hit& hit) {
    if (!hit.box || !isCurrent())
        return;
    if (const auto row = std::ranges::find(hit.box->rows, Row::Kind::Graph, &Row::kind); row != hit.box->rows.end())
        m_document.enter(row->graph);
    else if (hit.row && hit.row->value)
        m_document.select({.value = hit.row->value});
}

void GraphView::walk(Direction direction, bool extend) {
    const Selection& selected = m_document.selection();
    int from = scene().counterpartOf(m_cursor);
    if (from < 0 ||
        !(overlay().selected.contains(m_cursor.node) || (m_cursor.value && m_cursor.value == selected.value)))
        from = selected.nodes.empty() ? scene().boxOf(selected.value) : scene().boxOf(selected.nodes.back());
    const int to = from < 0 ? boxAmid(scene(), visibleArea()) : neighbourOf(scene(), from, direction);
    if (to < 0)
        return;
    m_cursor = scene().boxes()[to];
    Selection selection = selectionOf(m_cursor);
    if (extend)
        selection = {std::ranges::to<std::vector>(std::array{selected.nodes, selection.nodes} | std::views::join)};
    m_document.select(std::move(selection));
    bringIntoView(m_cursor.rect);
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    const bool extend = event->modifiers().testFlag(Qt::ShiftModifier);
    const auto scrollBy = [this](double distance) {
        setViewport({viewport().origin + QPointF(0, distance), viewport().zoom});
    };
    switch (event->key()) {
    case Qt::Key_Up: return walk(Direction::Up, extend);
    case Qt::Key_Down: return walk(Direction::Down, extend);
    case Qt::Key_Left: return walk(Direction::Left, extend);
    case Qt::Key_Right: return walk(Direction::Right, extend);
    case Qt::Key_PageUp: return scrollBy(-0.85 * visibleArea().height);
    case Qt::Key_PageDown: return scrollBy(0.85 * visibleArea().height);
    case Qt::Key_Home: return showStart();
    case Qt::Key_End:
        if (!scene().boxes().empty())
            bringIntoView(
                std::ranges::max_element(scene().boxes(), {}, [](const Box& box) { return box.rect.y; })->rect);
        return;
    case Qt::Key_Escape: return m_document.select({});
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (const auto& nodes = m_document.selection().nodes; nodes.size() == 1 && scene().boxOf(nodes[0]) >= 0)
            open({&scene().boxes()[scene().boxOf(nodes[0])]});
        return;
    default: Canvas::keyPressEvent(event);
    }
}

QString GraphView::toolTipFor(const Hit& hit) const {
    if (!m_drawn)
        return "";
    std::string tip;
    if (hit.row && hit.row->graph) {
        tip = "Click to step in";
    } else if (const ValueId value = hit.value()) {
        tip = m_drawn->model.value(value).name + "\n" + netwright::describe(m_drawn->analysis.typeOf(value));
        if (hit.row && hit.row->kind == Row::Kind::Tag)
            tip += "\nClick to go to where it comes from";
    } else if (hit.box && hit.box->node) {
        const Node& node = m_drawn->model.node(hit.box->node);
        tip = node.name.empty() ? node.op.qualified() : node.name;
        for (const Problem& problem : m_drawn->analysis.problems)
            if (std::ranges::contains(problem.nodes, hit.box->node))
                tip += "\n" + problem.message;
    }
    return toQt(tip);
}

} // namespace netwright

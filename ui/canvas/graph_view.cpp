#include "ui/canvas/graph_view.h"

#include "core/layout/diagram.h"
#include "core/layout/folding.h"
#include "core/workers/standing_layout_worker.h"
#include "ui/canvas/marks.h"
#include "ui/canvas/tool_tip.h"
#include "ui/debug/debugger.h"

#include <QKeyEvent>

#include <ranges>
#include <set>

namespace netwright {
namespace {

/// Whether an open run could show all of these nodes at once.
bool isInOneMember(const Box& box, const Box::Run& run, std::span<const NodeId> nodes) {
    const std::unordered_set<NodeId> wanted(std::from_range, nodes);
    std::set<int> places;
    std::size_t inside = 0;
    for (const auto [member, place] : std::views::zip(box.members, run.placeOfMember))
        if (wanted.contains(member)) {
            places.insert(place);
            ++inside;
        }
    return places.size() <= 1 && (nodes.size() == 1 || inside == nodes.size());
}

/// All open views have one worker between them.
AskDot sharedDot() {
    static std::weak_ptr<StandingLayoutWorker> shared;
    std::shared_ptr<StandingLayoutWorker> worker = shared.lock();
    if (!worker)
        shared = worker = std::make_shared<StandingLayoutWorker>();
    return [worker](std::span<const std::string> requests, const std::stop_token& stop) {
        return (*worker)(requests, stop);
    };
}

} // namespace

GraphView::GraphView(Document& document, QWidget* parent)
    : Canvas(parent), m_document(document), m_layouter(std::make_shared<Layouter>(sharedDot())) {
    describe = [this](const Hit& hit) {
        return m_drawn ? toolTipFor(*m_drawn, hit, m_document.debugger().trace().get(), m_drawnMarks.get()) : QString();
    };
    connect(&document.viewState(), &ViewState::viewChanged, this, &GraphView::redraw);
    connect(&document.viewState(), &ViewState::aboutToReveal, this, [this] { m_viewpoints.leave(here()); });
    connect(&document.viewState(), &ViewState::revealRequested, this, &GraphView::revealSelection);
    connect(&document.viewState(), &ViewState::selectionChanged, this, &GraphView::refreshOverlay);
    connect(&document.viewState(), &ViewState::marksChanged, this, &GraphView::refreshOverlay);
    connect(&document.marks(), &MarksKeeper::changed, this, &GraphView::redraw);
    connect(&document.orderState(), &OrderState::orderChanged, this, &GraphView::refreshOverlay);

    connect(&document.orderState(), &OrderState::momentChanged, this, [this](bool follow) {
        setMoment(m_document.orderState().moment());
        m_followsMoment = follow;
        followMoment();
    });
    connect(this, &Canvas::clicked, this, &GraphView::click);
    connect(this, &Canvas::doubleClicked, this, &GraphView::open);
    connect(this, &Canvas::bandStarted, this, [this](Qt::KeyboardModifiers modifiers) {
        m_selectedBeforeBand =
            modifiers.testFlag(Qt::ControlModifier) ? m_document.viewState().selection().nodes : std::vector<NodeId>();
    });
    connect(this, &Canvas::bandMoved, this, [this](const std::vector<int>& boxes) {
        Selection selection{m_selectedBeforeBand};
        for (const int box : boxes)
            selection.nodes.append_range(selectionOf(scene().boxes()[box]).nodes);
        m_document.viewState().select(std::move(selection));
    });
    connect(this, &Canvas::menuRequested, this, [this](const Hit& hit, QPoint position) {
        if (hit.wire ||
            (hit.box && !std::ranges::all_of(hit.box->nodes(),
                                             [this](NodeId node) { return overlay().selected.contains(node); })) ||
            (hit.box && hit.box->isPort()))
            click({.box = hit.box, .wire = hit.wire}, {});
        Q_EMIT contextMenuWanted(position);
    });
    redraw();
}

void GraphView::followMoment() {
    const Moment& moment = m_document.orderState().moment();
    const int index = moment && m_followsMoment ? scene().boxOf(moment.focus()) : -1;
    if (index < 0)
        return;
    const Box& box = scene().boxes()[index];
    // A class must see the node that is spoken of, and the teacher has no hand free to open groups.
    if (keepsFit() && isCurrent() && box.kind == Box::Kind::Group)
        return m_document.viewState().changeView([&](ViewOptions& options) { openBox(box, moment.focus(), options); });
    if (!toQt(visibleArea()).contains(toQt(scene().bounds())))
        bringIntoView(box.rect.grown(24));
}

NodeId GraphView::nodeInView() const {
    if (m_drawnGraph != m_document.viewState().graph())
        return {};
    const int amid = boxAmid(scene(), visibleArea());
    const std::vector<NodeId> nodes =
        amid < 0 ? m_document.viewState().selection().nodes : scene().boxes()[amid].nodes();
    return nodes.empty() ? NodeId{} : nodes.front();
}

void GraphView::redraw() {
    ViewOptions options = m_document.viewState().viewOptions();
    options.marks = m_document.marks().all();
    m_drawJob.start(
        [this, job = &m_drawJob, version = m_document.version(), graph = m_document.viewState().graph(), options,
         layouter = m_layouter, inView = nodeInView(), seen = sharedScene(),
         seenVersion = hasCurrentView() ? m_drawn : nullptr](const std::stop_token& stop) {
            const auto showDraft = [&](Scene draft) {
                Job::post(stop, [this, shared = std::make_shared<const Scene>(std::move(draft))] { show(shared); });
            };
            return std::make_shared<const Scene>(
                drawGraph(*version, graph, options, *layouter, stop,
                          {inView, showDraft, Job::reporter(job, stop), seen, seenVersion}));
        },
        [this](const std::shared_ptr<const Scene>& drawn) { show(drawn); },
        [this](const QString& message) {
            m_document.messenger().reportFailure("The graph could not be drawn", message);
        });
}

void GraphView::show(std::shared_ptr<const Scene> scene) {
    const GraphId previous = std::exchange(m_drawnGraph, m_document.viewState().graph());
    const ViewOptions options = std::exchange(m_drawnOptions, m_document.viewState().viewOptions());
    m_drawn = m_document.version();
    m_drawnMarks = m_document.marks().all();
    m_viewports[previous] = viewport();
    const std::optional<Box> toggled = std::exchange(m_toggled, std::nullopt);
    const bool wasWhole = staysWhole();
    setScene(std::move(scene), toggled ? &*toggled : nullptr);
    if (wasWhole && !staysWhole())
        zoomBy(1 / viewport().zoom);
    if (const auto returning = std::exchange(m_returningTo, std::nullopt))
        setViewport(*returning);
    else if (staysWhole())
        fit(Canvas::scene().bounds());
    else if (previous != m_drawnGraph)
        m_viewports.contains(m_drawnGraph) ? setViewport(m_viewports[m_drawnGraph]) : showStart();
    else if (m_drawnOptions.grouped && (!options.grouped || (m_drawnOptions.open.empty() && !options.open.empty())))
        showStart();
    else if (const int opened =
                 toggled && toggled->kind != Box::Kind::Frame ? Canvas::scene().counterpartOf(*toggled) : -1;
             opened >= 0 && Canvas::scene().boxes()[opened].kind == Box::Kind::Frame)
        showFrame(Canvas::scene().boxes()[opened].rect);
    else if (!m_drawnOptions.focus.empty() && m_drawnOptions.focus != options.focus &&
             Viewport::zoomToFit(Canvas::scene().bounds(), size()) > 0.5)
        fit(Canvas::scene().bounds());
    refreshOverlay();
    countShares();
    if (m_revealPending)
        revealSelection();
    else if (keepsFit() && !toggled)
        followMoment();
}

void GraphView::countShares() {
    if (std::ranges::none_of(scene().groups(), [this](int index) { return scene().boxes()[index].showsShares(); }))
        return m_sharesJob.cancel();
    if (m_costs && (m_costs->version() != m_drawn || m_costsSizes != m_drawnOptions.sizes))
        m_costs.reset();
    m_costsSizes = m_drawnOptions.sizes;
    using Counted = std::pair<std::shared_ptr<const Costs>, std::shared_ptr<const Shares>>;
    m_sharesJob.start(
        [known = m_costs, version = m_drawn, sizes = m_costsSizes, scene = sharedScene()](const std::stop_token& stop) {
            const auto costs = known ? known : std::make_shared<const Costs>(typicalCosts(version, sizes, stop));
            return Counted(costs, std::make_shared<const Shares>(sharesOf(*costs, *scene)));
        },
        [this](const Counted& counted) {
            std::tie(m_costs, m_shares) = counted;
            refreshOverlay();
        },
        [this](const QString& message) { m_document.messenger().announce(message); });
}

Viewpoint GraphView::here() const {
    return {m_drawnGraph, m_drawnOptions, viewport(), m_document.viewState().selection()};
}

void GraphView::travel(int direction) {
    const std::optional<Viewpoint> viewpoint = m_viewpoints.travel(direction, here());
    if (!viewpoint || !m_document.model().find(viewpoint->graph))
        return;
    m_document.viewState().enter(viewpoint->graph);
    m_document.viewState().changeView([&](ViewOptions& options) { options = viewpoint->options; });
    m_document.viewState().select(viewpoint->selection);
    isCurrent() ? setViewport(viewpoint->viewport) : void(m_returningTo = viewpoint->viewport);
}

void GraphView::toggle(const Box& box) {
    m_toggled = box;
    m_lastOpened = box.key;
    m_document.viewState().changeView([&](ViewOptions& options) {
        if (box.kind == Box::Kind::Frame)
            options.open[box.key] = false;
        else
            openBox(box, {}, options);
    });
}

const Box* GraphView::steppable() const {
    const auto isOpenRun = [](const Box& box) { return box.run && box.kind == Box::Kind::Frame; };
    const std::vector<int> selected = selectedBoxes();
    for (int index = selected.empty() ? -1 : selected.front(); index >= 0; index = scene().boxes()[index].frame)
        if (isOpenRun(scene().boxes()[index]))
            return &scene().boxes()[index];
    for (const int index : scene().groups())
        if (isOpenRun(scene().boxes()[index]))
            return &scene().boxes()[index];
    return nullptr;
}

void GraphView::stepThrough(const Box& run, int direction) {
    if (!run.run)
        return;
    m_toggled = run;
    // From the options and not the box, since a second click may come before the drawing does.
    m_document.viewState().changeView([&, &of = *run.run](ViewOptions& options) {
        int& shown = options.shownInRun[of.key];
        shown = std::clamp(shown + direction, 0, of.total - 1);
    });
    if (isCurrent())
        m_toggled.reset();
}

void GraphView::focusOn(std::vector<NodeId> nodes) {
    m_viewpoints.leave(here());
    if (!nodes.empty()) {
        const Selection selection = m_document.viewState().selection();
        m_document.viewState().enter(m_document.model().node(nodes.front()).graph);
        m_document.viewState().select(selection);
    }
    m_document.viewState().changeView([&](ViewOptions& options) { options.focus = std::move(nodes); });
    m_revealPending = !isCurrent();
}

const Box* GraphView::openable() const {
    const std::vector<int> boxes = selectedBoxes();
    const Box* box = boxes.size() == 1 ? &scene().boxes()[boxes.front()] : nullptr;
    return box && !box->key.empty() && box->kind != Box::Kind::Frame ? box : nullptr;
}

const Box* GraphView::closable() const {
    const std::vector<int> boxes = selectedBoxes();
    if (boxes.empty())
        return nullptr;
    const Rect bounds = scene().boundsOf(boxes);
    for (int index = boxes.front(); index >= 0; index = scene().boxes()[index].frame)
        if (const Box& box = scene().boxes()[index];
            box.kind == Box::Kind::Frame && !box.key.empty() && toQt(box.rect).contains(toQt(bounds)))
            return &box;
    return nullptr;
}

const Box* GraphView::innermostFrame() const {
    if (!m_document.viewState().selection().empty() || m_lastOpened.empty())
        return closable();
    const auto found = std::ranges::find(scene().boxes(), m_lastOpened, &Box::key);
    return found != scene().boxes().end() && found->kind == Box::Kind::Frame ? &*found : nullptr;
}

void GraphView::refreshOverlay() {
    Overlay marks = overlayOf(m_document);
    marks.shares = m_shares;
    if (annotate)
        annotate(marks);
    setOverlay(std::move(marks));
}

std::vector<int> GraphView::selectedBoxes() const {
    const Selection& selection = m_document.viewState().selection();
    std::set<int> boxes{scene().boxOf(selection.value)};
    if (selection.value && boxes.contains(-1))
        boxes.insert(scene().boxOf(nodeAt(m_document.model(), selection.value)));
    for (const NodeId node : selection.nodes)
        boxes.insert(scene().boxOf(node));
    boxes.erase(-1);
    return {boxes.begin(), boxes.end()};
}

std::optional<Rect> GraphView::selectionBounds() const {
    const std::vector<int> boxes = selectedBoxes();
    return boxes.empty() ? std::nullopt : std::optional(scene().boundsOf(boxes));
}

void GraphView::revealSelection() {
    // A group that hides part of a small selection opens, one level for each drawing.
    constexpr std::size_t mostGroupsToOpen = 4;
    if (isCurrent() && !m_document.viewState().selection().empty()) {
        const std::vector<int> boxes = selectedBoxes();
        const Selection& selection = m_document.viewState().selection();
        const bool valueIsDrawn = scene().wireOf(selection.value) >= 0;
        const std::vector<NodeId> nodes =
            selection.value ? std::vector{nodeAt(m_document.model(), selection.value)} : selection.nodes;
        m_document.viewState().changeView([&](ViewOptions& options) {
            if (boxes.empty())
                options.focus.empty() ? void(options.hideShapeArithmetic = options.hideTraining = false)
                                      : options.focus.clear();
            for (const int index : boxes) {
                const Box& box = scene().boxes()[index];
                const auto wanted =
                    std::ranges::find_if(nodes, [&](NodeId node) { return scene().boxOf(node) == index; });
                const bool hidesNodes = box.kind == Box::Kind::Group && !valueIsDrawn &&
                                        boxes.size() <= mostGroupsToOpen &&
                                        (!overlay().groups.at(index).selected || nodes.size() == 1);
                // A run shows one member at a time, so it stays closed over a selection that spans several.
                if (hidesNodes && (!box.run || isInOneMember(box, *box.run, nodes)))
                    openBox(box, wanted == nodes.end() ? NodeId{} : *wanted, options);
            }
        });
    }
    m_revealPending = !isCurrent();
    if (const auto bounds = selectionBounds(); bounds && !m_revealPending)
        bringIntoView(m_document.viewState().selection().nodes.size() == 1 && !openable() ? bounds->grown(60)
                                                                                          : *bounds);
}

Selection GraphView::selectionOf(const Box& box) const {
    return {box.nodes(), box.value};
}

void GraphView::click(const Hit& hit, Qt::KeyboardModifiers modifiers) {
    const bool toggles = modifiers.testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier);
    if (hit.toggle && !toggles)
        return toggle(*hit.box);
    if (hit.steps())
        return stepThrough(*hit.box, hit.row->kind == Row::Kind::Next ? 1 : -1);
    if (hit.row && !toggles && hit.row->kind == Row::Kind::Graph)
        return m_document.viewState().reveal(hit.row->graph, {});
    if (hit.row && !toggles && hit.row->kind == Row::Kind::Tag)
        return m_document.viewState().reveal(m_document.viewState().graph(), {.value = hit.row->value});
    if (!hit.box)
        return toggles ? void() : m_document.viewState().select({.value = hit.value()});

    m_cursor = *hit.box;
    Selection selection = selectionOf(*hit.box);
    if (toggles) {
        const std::unordered_set<NodeId> own(std::from_range, selection.nodes);
        const bool wasSelected =
            std::ranges::all_of(own, [this](NodeId node) { return overlay().selected.contains(node); });
        selection = {m_document.viewState().selection().nodes};
        wasSelected ? void(std::erase_if(selection.nodes, [&](NodeId node) { return own.contains(node); }))
                    : selection.nodes.append_range(own);
    }
    m_document.viewState().select(std::move(selection));
}

void GraphView::open(const Hit& hit) {
    if (hit.steps())
        return click(hit, {});
    if (!hit.box || hit.toggle || !isCurrent())
        return;
    if (const auto row = std::ranges::find(hit.box->rows, Row::Kind::Graph, &Row::kind); row != hit.box->rows.end())
        m_document.viewState().reveal(row->graph, {});
    else if (!hit.box->key.empty())
        toggle(*hit.box);
    else if (hit.row && hit.row->value) {
        m_document.viewState().select({.value = hit.row->value});
        if (constantOf(m_document.model(), hit.row->value))
            m_document.messenger().showTensor(hit.row->value, nullptr, hit.box->node);
    }
}

void GraphView::walk(Direction direction, bool extend) {
    const Selection& selected = m_document.viewState().selection();
    int from = scene().counterpartOf(m_cursor);
    if (from < 0 || !std::ranges::contains(selectedBoxes(), from))
        from = selectedBoxes().empty() ? -1 : selectedBoxes().back();
    const int to = from < 0 ? boxAmid(scene(), visibleArea()) : neighbourOf(scene(), from, direction);
    if (to < 0)
        return;
    m_cursor = scene().boxes()[to];
    Selection selection = selectionOf(m_cursor);
    if (extend)
        selection = {std::ranges::to<std::vector>(std::array{selected.nodes, selection.nodes} | std::views::join)};
    m_document.viewState().select(std::move(selection));
    bringIntoView(m_cursor.rect);
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    const bool extend = event->modifiers().testFlag(Qt::ShiftModifier);
    const bool turned = scene().isLeftToRight();
    const auto scrollBy = [&](double screens) {
        setViewport({viewport().origin + toQt(Point{0, screens * visibleArea().turned(turned).height}.turned(turned)),
                     viewport().zoom});
    };
    switch (event->key()) {
    case Qt::Key_Up: return walk(Direction::Up, extend);
    case Qt::Key_Down: return walk(Direction::Down, extend);
    case Qt::Key_Left: return walk(Direction::Left, extend);
    case Qt::Key_Right: return walk(Direction::Right, extend);
    case Qt::Key_PageUp: return scrollBy(-0.85);
    case Qt::Key_PageDown: return scrollBy(0.85);
    case Qt::Key_Home: return showStart();
    case Qt::Key_End:
        if (!scene().boxes().empty())
            bringIntoView(std::ranges::max_element(scene().boxes(), {}, [&](const Box& box) {
                              return box.rect.turned(turned).y;
                          })->rect);
        return;
    case Qt::Key_Escape: return m_document.viewState().select({});
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (const std::vector<int> boxes = selectedBoxes(); boxes.size() == 1)
            open({&scene().boxes()[boxes.front()]});
        return;
    default: Canvas::keyPressEvent(event);
    }
}

} // namespace netwright

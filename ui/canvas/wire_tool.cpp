#include "ui/canvas/wire_tool.h"

#include "core/base/text.h"
#include "core/graph/address.h"
#include "ui/text.h"
#include "ui/theme.h"

#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QPainterPath>

namespace netwright {
namespace {

/// In pixels on the screen.
constexpr double grabRadius = 8;
constexpr double glideMargin = 24;
constexpr double farthestZoom = 0.36;

double distance(QPointF a, QPointF b) {
    return QLineF(a, b).length();
}

} // namespace

WireTool::WireTool(GraphView& view, Document& document) : QObject(&view), m_view(view), m_document(document) {
    view.installEventFilter(this);
    view.decorate = [this](QPainter& painter) { paint(painter); };
    connect(&document.viewState(), &ViewState::viewChanged, this, &WireTool::end);
    m_glide.setInterval(16);
    connect(&m_glide, &QTimer::timeout, this, [this] {
        const QRectF calm = QRectF(m_view.rect()).adjusted(glideMargin, glideMargin, -glideMargin, -glideMargin);
        const QPointF beyond = m_pointer - QPointF(std::clamp(m_pointer.x(), calm.left(), calm.right()),
                                                   std::clamp(m_pointer.y(), calm.top(), calm.bottom()));
        if (const Viewport& viewport = m_view.viewport(); !beyond.isNull())
            m_view.setViewport({viewport.origin + beyond / 2 / viewport.zoom, viewport.zoom});
    });
}

std::vector<WireTool::Outlet> WireTool::outletsNear(QPointF position) const {
    const Scene& scene = m_view.scene();
    const Viewport& viewport = m_view.viewport();
    std::vector<Outlet> outlets;
    if (!m_view.isCurrent() || viewport.zoom < farthestZoom)
        return outlets;
    for (const int index :
         leavesIn(scene, Rect::around(toPoint(viewport.toScene(position)), grabRadius / viewport.zoom))) {
        const Box& box = scene.boxes()[index];
        for (const int wire : scene.wiresIn(box.rect.grown(1)))
            if (scene.wires()[wire].source == index)
                outlets.push_back({scene.wires()[wire].value, scene.wires()[wire].knots.front().at});
        // An output that nothing reads has no wire, and gets a place beside those that do.
        const Rect rect = box.rect.turned(scene.isLeftToRight());
        const std::vector<ValueId> outputs =
            box.node ? m_document.model().node(box.node).outputs : std::vector<ValueId>();
        for (double x = outputs.size() == 1 ? rect.centre().x : rect.x + 12; const ValueId output : outputs)
            if (output && scene.wireOf(output) < 0)
                outlets.push_back(
                    {output, Point{std::exchange(x, x + 16), rect.bottom()}.turned(scene.isLeftToRight())});
    }
    return outlets;
}

std::optional<WireTool::Outlet> WireTool::outletAt(QPointF position) const {
    for (const Outlet& outlet : outletsNear(position))
        if (distance(m_view.viewport().toScreen(toQt(outlet.place)), position) <= grabRadius)
            return outlet;
    return std::nullopt;
}

bool WireTool::eventFilter(QObject*, QEvent* event) {
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    switch (event->type()) {
    case QEvent::MouseButtonPress:
        end();
        if (mouse->button() == Qt::LeftButton && mouse->modifiers() == Qt::NoModifier)
            m_grabbed = outletAt(m_pointer = mouse->position());
        return m_grabbed.has_value();
    case QEvent::MouseMove:
        move(mouse->position());
        return m_grabbed || (mouse->buttons() == Qt::NoButton && outletAt(m_pointer));
    case QEvent::MouseButtonRelease: {
        const std::optional<Outlet> grabbed = m_grabbed;
        const std::shared_ptr<const Rewiring> rewiring = m_rewiring;
        end();
        m_pointer = mouse->position();
        if (grabbed)
            rewiring ? drop(*rewiring) : m_document.viewState().select({.value = grabbed->value});
        return grabbed.has_value();
    }
    case QEvent::KeyPress:
        if (!m_grabbed || static_cast<QKeyEvent*>(event)->key() != Qt::Key_Escape)
            return false;
        end();
        return true;
    case QEvent::Leave:
        m_shown.clear();
        m_view.update();
        return false;
    default: return false;
    }
}

void WireTool::move(QPointF position) {
    m_pointer = position;
    if (m_grabbed && !m_rewiring &&
        distance(m_view.viewport().toScreen(toQt(m_grabbed->place)), position) > 1.5 * grabRadius)
        begin();
    if (m_grabbed || outletAt(position))
        m_view.setCursor(Qt::CrossCursor);
    const bool showedAny = !m_shown.empty();
    m_shown = m_grabbed ? std::vector{*m_grabbed} : outletsNear(position);
    if (showedAny || !m_shown.empty())
        m_view.update();
}

void WireTool::begin() {
    m_rewiring = std::make_shared<const Rewiring>(m_document.version(), m_grabbed->value);
    Overlay overlay = m_view.overlay();
    overlay.isDimmed = [rewiring = m_rewiring,
                        known = std::make_shared<std::unordered_map<NodeId, bool>>()](NodeId node) {
        const auto [found, isNew] = known->try_emplace(node);
        if (isNew)
            found->second = !rewiring->fits(node);
        return found->second;
    };
    m_view.setOverlay(std::move(overlay));
    m_glide.start();
}

void WireTool::end() {
    m_glide.stop();
    m_grabbed.reset();
    m_shown.clear();
    if (!std::exchange(m_rewiring, nullptr))
        return;
    Overlay overlay = m_view.overlay();
    overlay.isDimmed = nullptr;
    m_view.setOverlay(std::move(overlay));
    m_view.unsetCursor();
}

std::optional<Use> WireTool::inletAt(QPointF position) const {
    const Scene& scene = m_view.scene();
    const Viewport& viewport = m_view.viewport();
    std::optional<Use> found;
    double nearest = 2 * grabRadius;
    for (const int index : scene.wiresIn(Rect::around(toPoint(viewport.toScene(position)), nearest / viewport.zoom)))
        for (const Wire& wire = scene.wires()[index]; const Wire::Reader& reader : wire.readers) {
            if (reader.tagged || reader.captured || !scene.boxes()[reader.box].node)
                continue;
            if (const double gap = distance(viewport.toScreen(toQt(wire.knots[reader.knot].at)), position);
                gap <= nearest) {
                nearest = gap;
                found = Use{scene.boxes()[reader.box].node, reader.slot};
            }
        }
    if (const Canvas::Hit hit = m_view.hitAt(position); !found && hit.row && hit.row->value && hit.box->node)
        if (const std::vector<ValueId>& inputs = m_document.model().node(hit.box->node).inputs;
            std::ranges::count(inputs, hit.row->value) == 1)
            found = Use{hit.box->node, static_cast<int>(std::ranges::find(inputs, hit.row->value) - inputs.begin())};
    return found;
}

void WireTool::drop(const Rewiring& rewiring) {
    const std::optional<Use> inlet = inletAt(m_pointer);
    const Box* box = m_view.hitAt(m_pointer).box;
    if (!inlet && box && box->kind == Box::Kind::Output && box->value != rewiring.value()) {
        Addresses addresses(m_document.model());
        return m_document.apply(
            {"replace_value", {{"value", addresses.of(box->value)}, {"with", addresses.of(rewiring.value())}}});
    }
    const NodeId node = inlet ? inlet->node : box ? box->node : NodeId{};
    if (!node)
        return m_document.messenger().announce(box && !box->members.empty()
                                                   ? "Open the group first, to reach an input inside it."
                                                   : "Drop the wire on a node, on one of its inputs, or on an output.");
    std::vector<Rewiring::Socket> sockets = rewiring.socketsOf(node);
    if (inlet)
        sockets = {sockets.at(inlet->slot)};
    const auto open = std::ranges::count_if(sockets, &std::string::empty, &Rewiring::Socket::obstacle);
    if (open == 0)
        m_document.messenger().announce(sockets.empty() ? "That node has no inputs."
                                                        : toLine(sockets.front().obstacle));
    else if (open == 1)
        plug(node, std::ranges::find_if(sockets, &std::string::empty, &Rewiring::Socket::obstacle)->slot,
             rewiring.value());
    else
        offer(node, rewiring.value(), sockets);
}

void WireTool::offer(NodeId node, ValueId value, const std::vector<Rewiring::Socket>& sockets) {
    auto* menu = new QMenu(&m_view);
    menu->setObjectName("sockets");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->setToolTipsVisible(true);
    connect(&m_document, &Document::versionChanged, menu, &QWidget::close);
    for (const auto& [slot, name, current, obstacle] : sockets) {
        const std::string now = current ? "in place of " + m_document.model().value(current).name : "not connected";
        QAction* action = menu->addAction(toCaption(toLine(text("{}, {}", name, now)).left(80)), this,
                                          [this, node, slot, value] { plug(node, slot, value); });
        action->setEnabled(obstacle.empty());
        action->setToolTip(toToolTip(toQt(obstacle)));
    }
    menu->popup(m_view.mapToGlobal(m_pointer.toPoint()));
}

void WireTool::plug(NodeId node, int slot, ValueId value) {
    Addresses addresses(m_document.model());
    m_document.apply(
        {"connect", {{"node", addresses.of(node)}, {"slot", std::int64_t{slot}}, {"value", addresses.of(value)}}});
}

void WireTool::paint(QPainter& painter) const {
    const Theme& theme = Theme::current();
    const Viewport& viewport = m_view.viewport();
    painter.setRenderHint(QPainter::Antialiasing);
    if (m_rewiring) {
        const QPointF start = viewport.toScreen(toQt(m_grabbed->place));
        const QPointF pull = toQt(
            Point{0, std::clamp(distance(start, m_pointer) / 2, 10.0, 70.0)}.turned(m_view.scene().isLeftToRight()));
        QPainterPath path(start);
        path.cubicTo(start + pull, m_pointer - pull, m_pointer);
        painter.strokePath(path, QPen(theme.accent, 2.2));
        painter.setPen(QPen(theme.accent, 2));
        painter.setBrush(inletAt(m_pointer) ? theme.accent : theme.panel);
        painter.drawEllipse(m_pointer, 4, 4);
    }
    painter.setPen(QPen(theme.accent, 2));
    painter.setBrush(theme.panel);
    for (const Outlet& outlet : m_shown)
        painter.drawEllipse(viewport.toScreen(toQt(outlet.place)), 4.5, 4.5);
}

} // namespace netwright

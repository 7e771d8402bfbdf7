#include "ui/canvas/operator_drop.h"

#include "core/graph/address.h"
#include "ui/text.h"

#include <QDropEvent>
#include <QMimeData>

#include <ranges>

namespace netwright {

OperatorDrop::OperatorDrop(GraphView& view, Document& document) : QObject(&view), m_view(view), m_document(document) {
    view.setAcceptDrops(true);
    view.installEventFilter(this);
}

Step OperatorDrop::stepAt(QPointF position, const std::string& op) {
    // An edge is a thin target, so a drop close to one counts.
    constexpr double slack = 14;
    const Scene& scene = m_view.scene();
    const Point point = toPoint(m_view.viewport().toScene(position));
    const Box* box = m_view.hitAt(position).box;
    const int wire = box ? -1 : scene.wireNear(point, slack / m_view.viewport().zoom);
    Addresses addresses(m_document.model());
    if (wire >= 0) {
        m_document.viewState().select({.value = scene.wires()[wire].value});
        return {"insert", {{"after", addresses.of(scene.wires()[wire].value)}, {"op", op}}};
    }
    if (box && box->node) {
        m_document.viewState().select({{box->node}});
        return {"replace_node", {{"node", addresses.of(box->node)}, {"op", op}}};
    }
    const Rect seen = m_view.visibleArea();
    const int nearest = boxAmid(scene, Rect::around(point, std::max(seen.width, seen.height)));
    m_document.viewState().select(
        nearest < 0 ? Selection{} : Selection{scene.boxes()[nearest].nodes(), scene.boxes()[nearest].value});
    std::vector<std::string> inputs;
    for (const ValueId value : resultsOf(m_document.model(), m_document.viewState().selection()) | std::views::take(1))
        inputs.push_back(addresses.of(value));
    return {"add_node", {{"op", op}, {"inputs", inputs}, {"graph", addresses.of(m_document.viewState().scope())}}};
}

bool OperatorDrop::eventFilter(QObject*, QEvent* event) {
    auto* drag = dynamic_cast<QDropEvent*>(event);
    if (!drag || !drag->mimeData()->hasFormat(operatorMimeType) || !m_view.isCurrent())
        return false;
    drag->acceptProposedAction();
    const std::string op = drag->mimeData()->data(operatorMimeType).toStdString();
    const Step step = stepAt(drag->position(), op);
    if (event->type() == QEvent::Drop)
        m_document.applyOrAsk(step);
    else
        m_document.messenger().announce((step.edit == "insert"     ? QString("Insert %1 on this edge")
                                         : step.edit == "add_node" ? "Add %1, reading the selection"
                                                                   : "Replace this node with %1")
                                            .arg(toLine(op)));
    return true;
}

} // namespace netwright

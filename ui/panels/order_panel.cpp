#include "ui/panels/order_panel.h"

#include "core/base/text.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QMouseEvent>
#include <QVBoxLayout>

namespace netwright {
namespace {

/// The list has "No order", the named orders, this one and, while there is one, the user's own.
int runtimeRow() {
    return static_cast<int>(orderNames().size()) + 1;
}

} // namespace

OrderPanel::OrderPanel(QAction* storeOrder, QWidget* parent) : Panel(parent), m_summary(makeLabel({}, "muted")) {
    m_order->setAccessibleName("Order");
    m_hideConstants->setObjectName("hideConstants");
    m_order->addItem("No order");
    for (const OrderName& order : orderNames())
        m_order->addItem(toQt(order.id));
    m_order->addItem("runtime");
    m_view->setModel(&m_rows);
    m_view->setAccessibleName("Steps");
    m_view->setToolTip("Drag a step to move it, or press Alt+Up or Alt+Down");
    m_view->viewport()->installEventFilter(this);
    for (const auto& [keys, by] : {std::pair("Alt+Up", -1), std::pair("Alt+Down", 1)})
        m_view
            ->addAction("Move", QKeySequence(keys), this,
                        [this, by] { moveStep(m_view->currentIndex().row(), m_view->currentIndex().row() + by); })
            ->setShortcutContext(Qt::WidgetShortcut);

    auto* top = new QHBoxLayout;
    top->addWidget(m_order, 1);
    top->addWidget(makeActionButton("Store…", storeOrder));
    auto* controls = new QVBoxLayout;
    controls->setContentsMargins(12, 10, 12, 4);
    controls->addLayout(top);
    controls->addWidget(m_hideConstants);
    controls->addWidget(m_hideShapeOperators);
    controls->addWidget(m_summary);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(controls);
    layout->addWidget(m_view, 1);

    connect(m_order, &QComboBox::activated, this, &OrderPanel::request);
    connect(m_hideConstants, &QCheckBox::clicked, this, &OrderPanel::request);
    connect(m_hideShapeOperators, &QCheckBox::clicked, this, &OrderPanel::request);
    connect(m_view, &RowView::chosen, this, [this](const QModelIndex& index) {
        document()->viewState().reveal(document()->viewState().graph(),
                                       {{document()->orderState().schedule().steps.at(index.row())}});
    });
}

void OrderPanel::attach() {
    setEnabled(document() != nullptr);
    follow(&OrderState::orderChanged, &OrderPanel::refresh);
    follow(&ViewState::selectionChanged, &OrderPanel::followSelection);
}

bool OrderPanel::eventFilter(QObject*, QEvent* event) {
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    const int row = mouse ? m_view->indexAt(mouse->position().toPoint()).row() : -1;
    if (event->type() == QEvent::MouseButtonPress)
        m_dragged = row;
    if (event->type() == QEvent::MouseMove && m_dragged >= 0 && row != m_dragged)
        m_view->viewport()->setCursor(Qt::SizeVerCursor);
    if (event->type() != QEvent::MouseButtonRelease)
        return false;
    m_view->viewport()->unsetCursor();
    if (const int from = std::exchange(m_dragged, -1); from != row)
        moveStep(from, row < 0 && mouse->position().y() > 0 ? m_rows.rowCount() - 1 : std::max(row, 0));
    return false;
}

void OrderPanel::moveStep(int from, int to) {
    const std::vector<NodeId> steps = document() ? document()->orderState().schedule().steps : std::vector<NodeId>();
    if (from < 0 || to < 0 || from >= std::ssize(steps) || document()->orderState().ordering()->unfinished)
        return;
    ScheduleRequest request = *document()->orderState().ordering();
    request.measured = false;
    request.given = withStepMoved(Topology(document()->model(), document()->viewState().graph()), steps, from, to);
    if (to < std::ssize(steps) && (*request.given)[to] != steps[from])
        document()->messenger().announce(to < from ? "It cannot go before a node that it reads from."
                                                   : "It cannot go after a node that reads it.");
    document()->viewState().select({{steps[from]}});
    if (request.given != steps)
        document()->orderState().setOrdering(request);
}

void OrderPanel::request() {
    if (m_order->currentIndex() == 0)
        return document()->orderState().setOrdering(std::nullopt);
    const bool measured = m_order->currentIndex() == runtimeRow();
    const bool own = m_order->currentIndex() > runtimeRow();
    if (const ScheduleRequest shown = document()->orderState().ordering().value_or(ScheduleRequest{});
        own && (!shown.given || shown.measured))
        return document()->orderState().chooseOwnOrder();
    if (measured && !document()->orderState().ordering().value_or(ScheduleRequest{}).measured)
        return document()->orderState().chooseMeasuredOrder();
    ScheduleRequest request = own || measured ? *document()->orderState().ordering()
                                              : ScheduleRequest{orderNames()[m_order->currentIndex() - 1].kind};
    request.hideConstants = m_hideConstants->isChecked();
    request.hideShapeOperators = m_hideShapeOperators->isChecked();
    document()->orderState().setOrdering(request);
}

void OrderPanel::refresh() {
    const std::optional<ScheduleRequest> ordering = document() ? document()->orderState().ordering() : std::nullopt;
    m_order->removeItem(runtimeRow() + 1);
    if ((ordering && ordering->given && !ordering->measured) ||
        (document() && document()->handWork().ownOrder(document()->viewState().graph())))
        m_order->addItem("Your own");
    m_order->setCurrentIndex(!ordering            ? 0
                             : ordering->measured ? runtimeRow()
                             : ordering->given    ? runtimeRow() + 1
                                                  : static_cast<int>(ordering->by) + 1);
    m_hideConstants->setEnabled(ordering.has_value());
    m_hideShapeOperators->setEnabled(ordering.has_value());
    m_hideConstants->setChecked(ordering && ordering->hideConstants);
    m_hideShapeOperators->setChecked(ordering && ordering->hideShapeOperators);
    if (!ordering) {
        m_summary->hide();
        m_view->setPlaceholder("Choose an order to number the nodes on the canvas and list them here.");
        return m_rows.setRows(0, {});
    }

    const Schedule& schedule = document()->orderState().schedule();
    const QString& refusal = document()->orderState().orderRefusal();
    const std::string figures =
        text("{}, peak memory {}{}.", countOf(schedule.steps, "step"), schedule.guesses.qualify(schedule.peakBytes),
             schedule.lowestPeak ? ", the lowest possible" : "");
    m_summary->setText(!refusal.isEmpty()
                           ? refusal
                           : toQt(text("{}.\n{}",
                                       ordering->measured ? "As ONNX Runtime ran them"
                                       : ordering->given  ? "Your own order. Store makes it the model's"
                                                          : orderNames()[static_cast<int>(ordering->by)].meaning,
                                       document()->orderState().isOrdering() ? "Sorting…" : figures)));
    setRole(m_summary, refusal.isEmpty() ? "muted" : "danger");
    m_summary->show();
    m_view->setPlaceholder("");
    m_rows.setRows(schedule.steps.size(), [version = document()->version(), steps = schedule.steps](int row) {
        const Node& node = version->model.node(steps[row]);
        // Figure spaces are as wide as digits, which lines the operators up.
        const QString number = QString::number(row + 1).rightJustified(QString::number(steps.size()).size(), u'\u2007');
        return RowList::Row{number + "  " + toLine(node.op.type), toLine(node.name), toQt(node.name)};
    });
    followSelection();
}

void OrderPanel::followSelection() {
    if (!document())
        return;
    const std::vector<NodeId>& steps = document()->orderState().schedule().steps;
    const std::vector<NodeId>& selected = document()->viewState().selection().nodes;
    const auto found = selected.size() == 1 ? std::ranges::find(steps, selected.front()) : steps.end();
    m_view->showCurrent(m_rows.index(static_cast<int>(found - steps.begin())));
}

} // namespace netwright

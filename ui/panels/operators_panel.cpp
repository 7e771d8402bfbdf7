#include "ui/panels/operators_panel.h"

#include "core/graph/address.h"
#include "ui/canvas/operator_drop.h"
#include "ui/dialogs/operator_text.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QMimeData>
#include <QVBoxLayout>

namespace netwright {
namespace {

const QString howTo = "Drag one onto an edge, a node or the canvas. Enter inserts it after the selection.";

class DraggableRows : public RowList {
public:
    DraggableRows(const std::vector<Schema>& shown, QObject* parent) : RowList(parent), m_shown(shown) {}

    Qt::ItemFlags flags(const QModelIndex& index) const override {
        return RowList::flags(index) | Qt::ItemIsDragEnabled;
    }
    QMimeData* mimeData(const QModelIndexList& indexes) const override {
        auto* data = new QMimeData;
        data->setData(operatorMimeType, QByteArray::fromStdString(m_shown.at(indexes.front().row()).op.qualified()));
        return data;
    }

private:
    const std::vector<Schema>& m_shown;
};

} // namespace

OperatorsPanel::OperatorsPanel(QWidget* parent) : Panel(parent), m_about(makeLabel(howTo, "muted")) {
    m_rows = new DraggableRows(m_shown, this);
    m_search->setAccessibleName("Find an operator");
    m_search->setPlaceholderText("Find an operator");
    m_view->setModel(m_rows);
    m_view->setAccessibleName("Operator palette");
    m_view->setDragDropMode(QAbstractItemView::DragOnly);
    m_view->setPlaceholder("No operator has that in its name.");
    m_about->setFixedHeight(fontMetrics().lineSpacing() * 6);
    m_about->setAlignment(Qt::AlignTop);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 10, 12, 6);
    layout->addWidget(m_search);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_about);
    setFocusProxy(m_search);
    forwardArrows(m_search, m_view);

    connect(m_search, &QLineEdit::textChanged, this, &OperatorsPanel::refresh);
    connect(m_search, &QLineEdit::returnPressed, this, [this] { use(m_view->currentIndex()); });
    connect(m_view, &QTreeView::doubleClicked, this, &OperatorsPanel::use);
    connect(m_view->selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& index) {
        m_about->setText(index.isValid()
                             ? signatureOf(m_shown.at(index.row())) + "\n" + firstSentenceOf(m_shown.at(index.row()))
                             : howTo);
    });
}

void OperatorsPanel::attach() {
    follow(&Document::versionChanged, &OperatorsPanel::refresh);
}

void OperatorsPanel::refresh() {
    m_rows->setRows(0, {});
    m_shown.clear();
    m_about->setText(howTo);
    if (!document() || !isOnShow())
        return;
    const Operators operators(document()->model(), document()->viewState().graph());
    std::vector<RowList::Row> rows;
    for (const Schema* schema : operatorsMatching(operators, m_search->text())) {
        m_shown.push_back(*schema);
        const bool newer = !operators.find(schema->op);
        rows.push_back({toLine(schema->op.type),
                        newer ? QString("needs opset %1").arg(schema->since) : toLine(schema->op.domain),
                        {},
                        newer});
    }
    m_rows->setRows(rows.size(), [rows](int row) { return rows[row]; });
    if (!m_search->text().isEmpty())
        m_view->showCurrent(m_rows->index(0));
}

void OperatorsPanel::use(const QModelIndex& index) {
    if (!index.isValid() || !document())
        return;
    Addresses addresses(document()->model());
    const std::string op = m_shown.at(index.row()).op.qualified();
    const std::vector<ValueId> results = resultsOf(document()->model(), document()->viewState().selection());
    document()->applyOrAsk(
        results.empty() ? Step{"add_node", {{"op", op}, {"graph", addresses.of(document()->viewState().scope())}}}
                        : Step{"insert", {{"after", addresses.of(results.front())}, {"op", op}}});
}

} // namespace netwright

#include "ui/panels/history_panel.h"

#include "core/base/text.h"
#include "ui/text.h"

#include <QVBoxLayout>

namespace netwright {

HistoryPanel::HistoryPanel(QWidget* parent) : Panel(parent) {
    m_view->setModel(&m_rows);
    m_view->setAccessibleName("History");
    m_view->setPlaceholder("Your edits will be listed here. Click one to go back to it.");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->addWidget(m_view);
    connect(m_view, &RowView::chosen, this,
            [this](const QModelIndex& index) { document()->goTo(static_cast<std::size_t>(index.row())); });
}

void HistoryPanel::attach() {
    follow(&Document::versionChanged, &HistoryPanel::refresh);
}

void HistoryPanel::refresh() {
    std::vector<RowList::Row> rows;
    if (document() && document()->history().entries().size() > 1)
        for (const History::Entry& entry : document()->history().entries()) {
            const Model& model = entry.version->model;
            rows.push_back({toLine(entry.title), toQt(countOf(model.graph(model.root).nodes, "node")),
                            toQt(entry.title), rows.size() > document()->history().position()});
        }
    m_rows.setRows(rows.size(), [rows](int row) { return rows[row]; });
    if (document())
        m_view->showCurrent(m_rows.index(static_cast<int>(document()->history().position())));
}

} // namespace netwright

#include "ui/panels/outline_panel.h"

#include "ui/text.h"

#include <QScrollBar>
#include <QVBoxLayout>

namespace netwright {

void OutlineModel::setOutline(std::shared_ptr<const Outline> outline) {
    beginResetModel();
    m_outline = std::move(outline);
    endResetModel();
}

QModelIndex OutlineModel::indexOf(int entry) const {
    return entry <= 0 ? QModelIndex() : createIndex(m_outline->entries[entry].row, 0, static_cast<quintptr>(entry));
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? indexOf(m_outline->entries[entryOf(parent)].children[row]) : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& index) const {
    return indexOf(m_outline->entries[entryOf(index)].parent);
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
    return static_cast<int>(m_outline->entries[entryOf(parent)].children.size());
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
    const Outline::Entry& entry = m_outline->entries[entryOf(index)];
    switch (index.isValid() ? role : -1) {
    case Qt::DisplayRole: return toLine(entry.label);
    case Qt::ToolTipRole: return toToolTip(toQt(entry.label + "\n" + entry.detail));
    case detailRole: return toLine(entry.detail);
    default: return {};
    }
}

OutlinePanel::OutlinePanel(QWidget* parent) : Panel(parent) {
    m_view->setModel(&m_model);
    m_view->setRootIsDecorated(true);
    m_view->setAccessibleName("Outline");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 4, 0, 0);
    layout->addWidget(m_view);

    const auto pathOf = [this](const QModelIndex& index) {
        return m_model.outline().pathOf(OutlineModel::entryOf(index));
    };
    connect(m_view, &QTreeView::expanded, this,
            [this, pathOf](const QModelIndex& index) { m_expanded.insert(pathOf(index)); });
    connect(m_view, &QTreeView::collapsed, this,
            [this, pathOf](const QModelIndex& index) { m_expanded.erase(pathOf(index)); });
    connect(m_view, &RowView::chosen, this, [this](const QModelIndex& index) {
        const int entry = OutlineModel::entryOf(index);
        if (const GraphId graph = m_model.outline().entries[entry].graph)
            document()->viewState().reveal(graph, m_model.outline().selectionOf(entry));
    });
}

void OutlinePanel::attach() {
    m_job.cancel();
    m_model.setOutline(std::make_shared<Outline>());
    m_view->setPlaceholder(document() ? "" : "Open a model to see its inputs, modules, nodes and weights here.");
    follow(&Document::versionChanged, &OutlinePanel::refresh);
    follow(&ViewState::selectionChanged, &OutlinePanel::followSelection);
}

void OutlinePanel::refresh() {
    if (document())
        m_job.start([version = document()->version()](
                        const std::stop_token&) { return std::make_shared<const Outline>(*version); },
                    [this](const std::shared_ptr<const Outline>& outline) { present(outline); },
                    [this](const QString& message) { m_view->setPlaceholder(message); });
}

void OutlinePanel::present(std::shared_ptr<const Outline> outline) {
    const int scrolled = m_view->verticalScrollBar()->value();
    m_model.setOutline(std::move(outline));
    expandRemembered(0);
    m_view->doItemsLayout();
    m_view->verticalScrollBar()->setValue(scrolled);
    followSelection();
}

void OutlinePanel::expandRemembered(int entry) {
    const Outline& outline = m_model.outline();
    for (const int child : outline.entries[entry].children)
        if (!outline.entries[child].children.empty() && m_expanded.contains(outline.pathOf(child))) {
            m_view->expand(m_model.indexOf(child));
            expandRemembered(child);
        }
}

void OutlinePanel::followSelection() {
    if (!document() || m_view->hasFocus())
        return;
    const std::vector<NodeId>& nodes = document()->viewState().selection().nodes;
    const auto& entries = m_model.outline().entryOfNode;
    const auto found = nodes.size() == 1 ? entries.find(nodes.front()) : entries.end();
    m_view->showCurrent(found == entries.end() ? QModelIndex() : m_model.indexOf(found->second));
}

} // namespace netwright

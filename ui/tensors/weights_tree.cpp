#include "ui/tensors/weights_tree.h"

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "ui/text.h"

#include <QCollator>
#include <QHeaderView>

#include <ranges>

namespace netwright {
namespace {

enum WeightColumn { NameColumn, TypeColumn, ShapeColumn, ElementsColumn, BytesColumn };

NodeId nodeOfRow(const QTreeWidgetItem* item) {
    const QVariant index = item ? item->data(NameColumn, Qt::UserRole) : QVariant();
    return index.isValid() ? NodeId{index.toUInt()} : NodeId{};
}

/// Layer 10 comes after layer 9.
std::vector<NodeId> inNaturalOrder(const Model& model) {
    QCollator collator(QLocale::English);
    collator.setNumericMode(true);
    std::vector<std::pair<QCollatorSortKey, NodeId>> keyed;
    for (const NodeId node : model.graph(model.root).nodes)
        keyed.emplace_back(collator.sortKey(toQt(model.node(node).name)), node);
    std::ranges::stable_sort(keyed, [](const auto& a, const auto& b) { return a.first < b.first; });
    return {std::from_range, keyed | std::views::values};
}

} // namespace

WeightsTree::WeightsTree(Document& document) : m_document(document) {
    setObjectName("weightsTree");
    setAccessibleName("Tensors");
    setHeaderLabels({"Tensor (double-click to see it)", "Type", "Shape", "Elements", "Size"});
    setUniformRowHeights(true);
    setFrameShape(QFrame::NoFrame);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);
    fill();
    connect(this, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        m_document.viewState().select(nodeOfRow(item) ? Selection{{nodeOfRow(item)}} : Selection{});
    });
    connect(this, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* item) {
        if (const NodeId node = nodeOfRow(item))
            m_document.messenger().showTensor(m_document.model().node(node).inputs.front());
    });
    connect(&document.viewState(), &ViewState::selectionChanged, this, &WeightsTree::followSelection);
}

void WeightsTree::fill() {
    constexpr std::size_t mostOpenAtFirst = 40;
    const Model& model = m_document.model();
    std::map<std::pair<QTreeWidgetItem*, std::string>, QTreeWidgetItem*> folders;
    std::map<QTreeWidgetItem*, std::pair<std::int64_t, std::int64_t>> totals;
    for (const NodeId id : inNaturalOrder(model)) {
        const Node& node = model.node(id);
        const Tensor& tensor = *model.value(node.inputs.front()).weight;
        QTreeWidgetItem* item = invisibleRootItem();
        for (const std::string& part : model.dialect->scopeOf(node)) {
            QTreeWidgetItem*& folder = folders[{item, part}];
            item = folder = folder ? folder : new QTreeWidgetItem(item, {toLine(part)});
        }
        const std::vector<Property> storage = model.dialect->properties(node);
        item = m_items[id] =
            new QTreeWidgetItem(item, {toLine(node.name.substr(node.name.find_last_of("./") + 1)),
                                       toLine(storage.empty() ? nameOf(tensor.element) : storage.front().value),
                                       toQt(describe(*tensor.type().shape))});
        item->setData(NameColumn, Qt::UserRole, id.index);
        for (; item; item = item->parent()) {
            totals[item].first += tensor.elementCount();
            totals[item].second += tensor.storedBytes();
        }
    }
    for (const auto& [item, total] : totals) {
        item->setText(ElementsColumn, toQt(grouped(total.first)));
        item->setText(BytesColumn, toQt(humanBytes(total.second)));
        for (const int column : {ElementsColumn, BytesColumn})
            item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
    // Of a run of numbered layers, the first shows what all hold.
    for (const auto& [place, folder] : folders)
        folder->setExpanded(totals.size() <= mostOpenAtFirst || !parseInteger(place.second) ||
                            place.first->child(0) == folder);
}

void WeightsTree::followSelection() {
    if (const std::vector<NodeId>& nodes = m_document.viewState().selection().nodes; nodes.size() == 1)
        setCurrentItem(m_items.at(nodes.front()));
}

} // namespace netwright

#include "ui/panels/costs_panel.h"

#include "core/base/text.h"
#include "ui/debug/debugger.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QRegularExpressionValidator>

#include <ranges>

namespace netwright {
namespace {

/// The columns after the name.
constexpr std::array measures{&Cost::multiplyAccumulates, &Cost::parameters, &Cost::activationBytes};
constexpr std::array headings{"Name", "MACs", "Params", "Bytes", "Time"};
constexpr std::array meanings{"", "Multiply-accumulates", "Parameters", "Activation bytes", "Time in ONNX Runtime"};
constexpr int timeColumn = 4;

std::string summarize(std::string_view subject, const Cost& cost) {
    return text("{}: {} MACs, {} parameters, {} of activations.", subject, humanCount(cost.multiplyAccumulates),
                humanCount(cost.parameters), humanBytes(cost.activationBytes));
}

} // namespace

double CostTable::amountOf(const CostRow& row, int column) const {
    return column == timeColumn ? m_profile ? std::fmax(m_profile->of(row.nodes), -1) : -1
           : column <= 0        ? 0
                                : static_cast<double>(row.cost.*measures.at(column - 1));
}

void CostTable::setRows(std::vector<CostRow> rows, ProfilePtr profile) {
    beginResetModel();
    m_rows = std::move(rows);
    m_profile = std::move(profile);
    std::ranges::stable_sort(m_rows, [this](const CostRow& one, const CostRow& other) {
        const auto& [a, b] = m_order == Qt::AscendingOrder ? std::tie(one, other) : std::tie(other, one);
        return m_sortedBy <= 0 ? a.name < b.name : amountOf(a, m_sortedBy) < amountOf(b, m_sortedBy);
    });
    endResetModel();
}

void CostTable::sort(int column, Qt::SortOrder order) {
    m_sortedBy = column;
    m_order = order;
    setRows(m_rows, m_profile);
}

QVariant CostTable::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    if (role == Qt::TextAlignmentRole)
        return headerData(index.column(), Qt::Horizontal, role);
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
        return {};
    const CostRow& row = rowAt(index.row());
    const bool isTip = role == Qt::ToolTipRole;
    if (index.column() == 0)
        return isTip ? toToolTip(toQt(row.name + "\n" + row.detail)) : toLine(row.name);
    if (const double time = amountOf(row, timeColumn); index.column() == timeColumn)
        return time < 0 ? ""
                        : toQt(isTip ? text("{:.1f}% of the run", 100 * time / m_profile->total) : humanTime(time));
    const std::int64_t amount = row.cost.*measures.at(index.column() - 1);
    return isTip ? toQt(grouped(amount)) : amount == 0 ? "" : toQt(humanCount(amount));
}

QVariant CostTable::headerData(int section, Qt::Orientation, int role) const {
    switch (role) {
    case Qt::DisplayRole:
        return QString(section != m_sortedBy ? "" : m_order == Qt::AscendingOrder ? "↑" : "↓") + headings.at(section);
    case Qt::ToolTipRole: return meanings.at(section);
    case Qt::TextAlignmentRole:
        return QVariant::fromValue((section == 0 ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
    case Qt::InitialSortOrderRole: return section == 0 ? Qt::AscendingOrder : Qt::DescendingOrder;
    default: return {};
    }
}

CostsPanel::CostsPanel(QWidget* parent) : Panel(parent), m_totals(makeLabel({}, "muted")) {
    m_grouping->addItems({"Nodes", "Groups", "Operators"});
    m_grouping->setAccessibleName("List");
    m_totals->setObjectName("totals");
    m_view->setAccessibleName("Costs");
    m_view->setObjectName("costs");
    m_view->setModel(&m_table);
    m_view->setFrameShape(QFrame::NoFrame);
    m_view->setRootIsDecorated(false);
    m_view->setUniformRowHeights(true);
    m_view->setTextElideMode(Qt::ElideLeft);
    m_view->header()->setStretchLastSection(false);
    m_view->header()->setDefaultSectionSize(fontMetrics().horizontalAdvance("↓Params") + 14);
    m_view->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_view->sortByColumn(1, Qt::DescendingOrder);
    m_view->setSortingEnabled(true);
    // The style would draw its arrow over a right-aligned heading, so the heading carries one.
    m_view->header()->setSortIndicatorShown(false);

    auto* controls = new QFormLayout;
    controls->setContentsMargins(12, 10, 12, 4);
    controls->addRow(m_sizes);

    controls->addRow("List", m_grouping);
    controls->addRow(m_totals);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(controls);
    layout->addWidget(m_view, 1);

    connect(m_grouping, &QComboBox::activated, this, &CostsPanel::refreshRows);
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (index.isValid() && m_view->hasFocus())
            document()->viewState().reveal(document()->viewState().graph(), {m_table.rowAt(index.row()).nodes});
    });
}

void CostsPanel::attach() {
    setEnabled(document() != nullptr);
    m_sizeNames = {""};
    m_table.setRows({});
    follow(&CostCounter::costsChanged, &CostsPanel::refreshRows);
    follow(&ViewState::selectionChanged, &CostsPanel::refreshTotals);
    if (document()) {
        connect(&document()->debugger(), &Debugger::runChanged, this, &CostsPanel::refreshRows);
        connect(&document()->messenger(), &Messenger::panelWanted, this, [this](PanelId panel) {
            if (panel == PanelId::Costs)
                sortByTime();
        });
    }
}

void CostsPanel::sortByTime() {
    m_view->sortByColumn(timeColumn, Qt::DescendingOrder);
}

void CostsPanel::refreshSizes() {
    constexpr std::size_t mostShown = 12;
    const std::vector<std::string> names = sizeNamesOf(*document()->version());
    if (std::exchange(m_sizeNames, names) == names)
        return;
    while (m_sizes->rowCount() > 0)
        m_sizes->removeRow(0);
    for (const std::string& name : names | std::views::take(mostShown)) {
        const SizeValues& bound = document()->viewState().viewOptions().sizes;
        auto* line = new QLineEdit(bound.contains(name) ? QString::number(bound.at(name)) : "");
        line->setAccessibleName(toLine(name));
        line->setPlaceholderText("any");
        line->setValidator(new QRegularExpressionValidator(QRegularExpression("[0-9]{0,12}"), line));
        QLabel* label = makeLabel(fontMetrics().elidedText(toLine(name), Qt::ElideMiddle, 170) + " =");
        label->setWordWrap(false);
        m_sizes->addRow(label, line);
        connect(line, &QLineEdit::textEdited, this, [this, name](const QString& digits) {
            document()->viewState().changeView([&](ViewOptions& options) {
                digits.isEmpty() ? void(options.sizes.erase(name)) : void(options.sizes[name] = digits.toLongLong());
            });
        });
    }
}

void CostsPanel::refreshRows() {
    m_job.cancel();
    if (!document() || !isOnShow())
        return;
    refreshSizes();
    refreshTotals();
    if (const std::shared_ptr<const Costs> costs = document()->costCounter().costs())
        m_job.start([costs, graph = document()->viewState().graph(),
                     grouping = static_cast<CostGrouping>(m_grouping->currentIndex())](
                        const std::stop_token&) { return costRows(*costs, graph, grouping); },
                    [this](const std::vector<CostRow>& rows) {
                        const ProfilePtr profile = document()->debugger().profile();
                        m_table.setRows(rows, document()->costCounter().costs() ? profile : nullptr);
                        // There is no room for all five.
                        m_view->setColumnHidden(3, profile && width() < 480);
                    },
                    [this](const QString& message) { m_totals->setText(message); });
}

void CostsPanel::refreshTotals() {
    const std::shared_ptr<const Costs> costs = document() && isOnShow() ? document()->costCounter().costs() : nullptr;
    if (!costs)
        return;
    const ProfilePtr profile = document()->debugger().profile();
    const std::vector<NodeId>& selected = document()->viewState().selection().nodes;
    const Cost cost =
        costs->of(selected.empty() ? document()->model().graph(document()->viewState().graph()).nodes : selected);
    m_totals->setText(toQt(summarize(selected.empty() ? "In all" : "Selected", cost) +
                           (cost.estimated ? " Dimensions and trip counts that have no number count as 1." : "") +
                           (!profile           ? ""
                            : selected.empty() ? " " + describe(*profile)
                                               : text(" Its time is {}.", humanTime(profile->of(selected))))));
}

} // namespace netwright

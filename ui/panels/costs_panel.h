#pragma once

#include "core/debug/profile.h"
#include "ui/panels/panel.h"

#include <QAbstractTableModel>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QTreeView>

namespace netwright {

class CostTable : public QAbstractTableModel {
    Q_OBJECT

public:
    /// With a profile, there is a column for time.
    void setRows(std::vector<CostRow> rows, ProfilePtr profile = nullptr);
    const CostRow& rowAt(int row) const { return m_rows.at(row); }

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
    }
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : m_profile ? 5 : 4; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    double amountOf(const CostRow& row, int column) const;

    std::vector<CostRow> m_rows;
    ProfilePtr m_profile;
    int m_sortedBy = 1;
    Qt::SortOrder m_order = Qt::DescendingOrder;
};

/// Numbers for the size names, and what each node, group or operator costs with them and takes in a run.
class CostsPanel : public Panel {
    Q_OBJECT

public:
    explicit CostsPanel(QWidget* parent = nullptr);

private:
    void attach() override;
    void catchUp() override { refreshRows(); }
    void refreshSizes();
    void refreshRows();
    void refreshTotals();
    void sortByTime();

    QFormLayout* m_sizes = new QFormLayout;
    std::vector<std::string> m_sizeNames;
    QComboBox* m_grouping = new QComboBox;

    QLabel* m_totals;
    QTreeView* m_view = new QTreeView;
    CostTable m_table;
    Job m_job;
};

} // namespace netwright

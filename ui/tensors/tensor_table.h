#pragma once

#include "core/analysis/tensors/tensor_view.h"

#include <QAbstractTableModel>

namespace netwright {

/// A tensor's elements, read as they scroll into view.
class TensorTable : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    /// `real` is null, or holds the numbers that the codes stand for.
    void setTensor(const TensorPtr& plain, bool editable, const TensorPtr& real = nullptr);
    /// With the cells that were typed over.
    const TensorPtr& tensor() const { return m_grid->tensor(); }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

Q_SIGNALS:
    void refused(const QString& message);

private:
    std::optional<TensorGrid> m_grid;
    std::optional<TensorGrid> m_real;
    bool m_editable = false;
};

} // namespace netwright

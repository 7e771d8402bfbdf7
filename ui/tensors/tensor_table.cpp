#include "ui/tensors/tensor_table.h"

#include "core/base/error.h"
#include "ui/text.h"

namespace netwright {

void TensorTable::setTensor(const TensorPtr& plain, bool editable, const TensorPtr& real) {
    beginResetModel();
    m_grid.emplace(plain);
    m_real = real ? std::optional(TensorGrid(real)) : std::nullopt;
    m_editable = editable;
    endResetModel();
}

int TensorTable::rowCount(const QModelIndex& parent) const {
    return m_grid && !parent.isValid() ? static_cast<int>(m_grid->rows()) : 0;
}

int TensorTable::columnCount(const QModelIndex& parent) const {
    return m_grid && !parent.isValid() ? static_cast<int>(m_grid->columns()) : 0;
}

QVariant TensorTable::data(const QModelIndex& index, int role) const try {
    switch (index.isValid() ? role : -1) {
    case Qt::DisplayRole: {
        const std::string real = m_real ? m_real->textAt(index.row(), index.column(), false) : "";
        return toLine(m_grid->textAt(index.row(), index.column(), false) + (real.empty() ? "" : " → " + real));
    }
    case Qt::EditRole: return toLine(m_grid->textAt(index.row(), index.column(), true));
    case Qt::ToolTipRole: return toToolTip(toQt(m_grid->textAt(index.row(), index.column(), true)));
    case Qt::TextAlignmentRole: return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    default: return {};
    }
} catch (const Refusal& refusal) {
    // The file may have been rewritten since the table was opened.
    return role == Qt::ToolTipRole ? toToolTip(toQt(refusal.what())) : "?";
}

QVariant TensorTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role != Qt::DisplayRole || !m_grid)
        return {};
    return toQt(orientation == Qt::Vertical ? m_grid->rowTitle(section) : m_grid->columnTitle(section));
}

Qt::ItemFlags TensorTable::flags(const QModelIndex& index) const {
    const bool editable = m_editable && !data(index, Qt::DisplayRole).toString().isEmpty();
    return QAbstractTableModel::flags(index) | (editable ? Qt::ItemIsEditable : Qt::NoItemFlags);
}

bool TensorTable::setData(const QModelIndex& index, const QVariant& value, int role) try {
    if (role != Qt::EditRole || value == data(index, role))
        return false;
    m_grid = m_grid->with(index.row(), index.column(), value.toString().toStdString());
    m_real.reset();
    Q_EMIT dataChanged(index, index);
    return true;
} catch (const Refusal& refusal) {
    Q_EMIT refused(toQt(refusal.what()));
    return false;
}

} // namespace netwright

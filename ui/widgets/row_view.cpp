#include "ui/widgets/row_view.h"

#include "ui/text.h"
#include "ui/theme.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>

namespace netwright {
namespace {

class RowDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const override {
        return {60, option.fontMetrics.height() + 10};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const Theme& theme = Theme::current();
        if (option.state.testFlag(QStyle::State_Selected))
            painter->fillRect(option.rect, theme.accentSoft);
        const QRect inside =
            option.rect.adjusted(static_cast<const QTreeView*>(parent())->rootIsDecorated() ? 2 : 12, 0, -10, 0);
        const QFontMetrics& metrics = option.fontMetrics;
        const QString label = index.data().toString();
        const int spare = std::max(inside.width() / (index.data(detailColourRole).value<QColor>().isValid() ? 2 : 4),
                                   inside.width() - metrics.horizontalAdvance(label) - 12);
        const QString detail = metrics.elidedText(index.data(detailRole).toString(), Qt::ElideRight, spare);
        const bool faded = index.data(fadedRole).toBool();
        const auto detailColour = index.data(detailColourRole).value<QColor>();
        painter->setPen(faded ? theme.disabled : detailColour.isValid() ? detailColour : theme.muted);
        painter->drawText(inside, Qt::AlignRight | Qt::AlignVCenter, detail);
        painter->setPen(faded ? theme.disabled : theme.text);
        painter->drawText(
            inside, Qt::AlignLeft | Qt::AlignVCenter,
            metrics.elidedText(label, Qt::ElideMiddle, inside.width() - metrics.horizontalAdvance(detail) - 8));
    }
};

} // namespace

RowView::RowView(QWidget* parent) : QTreeView(parent) {
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setRootIsDecorated(false);
    setIndentation(16);
    setFrameShape(QFrame::NoFrame);
    setItemDelegate(new RowDelegate(this));
    connect(this, &QTreeView::clicked, this, &RowView::chosen);
}

void RowView::setPlaceholder(const QString& placeholder) {
    m_placeholder = placeholder;
    viewport()->update();
}

void RowView::showCurrent(const QModelIndex& index) {
    selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
    if (index.isValid())
        scrollTo(index);
}

void RowView::paintEvent(QPaintEvent* event) {
    QTreeView::paintEvent(event);
    if (model() && model()->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::current().muted);
    painter.drawText(viewport()->rect().adjusted(14, 14, -14, -14), Qt::TextWordWrap, m_placeholder);
}

void RowView::keyPressEvent(QKeyEvent* event) {
    const QModelIndex before = currentIndex();
    QTreeView::keyPressEvent(event);
    if (currentIndex().isValid() && (currentIndex() != before || event->key() == Qt::Key_Return))
        Q_EMIT chosen(currentIndex());
}

void RowList::setRows(std::size_t count, std::function<Row(int)> rowAt) {
    beginResetModel();
    m_count = static_cast<int>(count);
    m_rowAt = std::move(rowAt);
    endResetModel();
}

QVariant RowList::data(const QModelIndex& index, int role) const {
    switch (index.isValid() ? role : -1) {
    case Qt::DisplayRole: return m_rowAt(index.row()).label;
    case Qt::ToolTipRole: return toToolTip(m_rowAt(index.row()).toolTip);
    case detailRole: return m_rowAt(index.row()).detail;
    case detailColourRole: return m_rowAt(index.row()).detailColour;
    case fadedRole: return m_rowAt(index.row()).faded;
    default: return {};
    }
}

} // namespace netwright

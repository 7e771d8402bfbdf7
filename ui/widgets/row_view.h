#pragma once

#include <QAbstractListModel>
#include <QTreeView>

namespace netwright {

/// The role for the muted text at the right of a row.
constexpr int detailRole = Qt::UserRole;
/// True for a row that is shown faded.
constexpr int fadedRole = Qt::UserRole + 1;
/// For a detail that is not to be muted.
constexpr int detailColourRole = Qt::UserRole + 2;

/// A tree or list of one-line rows, each a label with a detail at its right. It says what to do when it is empty.
class RowView : public QTreeView {
    Q_OBJECT

public:
    explicit RowView(QWidget* parent = nullptr);
    void setPlaceholder(const QString& placeholder);
    /// Moves the highlight without sending chosen(). An invalid index clears it.
    void showCurrent(const QModelIndex& index);

Q_SIGNALS:
    /// The user went to a row, by mouse or keyboard.
    void chosen(const QModelIndex& index);

protected:
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString m_placeholder;
};

/// A list whose rows are made when they are shown, so that it may have any number.
class RowList : public QAbstractListModel {
    Q_OBJECT

public:
    struct Row {
        QString label;
        QString detail;
        QString toolTip;
        bool faded = false;
        QColor detailColour;
    };

    using QAbstractListModel::QAbstractListModel;
    void setRows(std::size_t count, std::function<Row(int)> rowAt);

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : m_count; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    int m_count = 0;
    std::function<Row(int)> m_rowAt;
};

} // namespace netwright

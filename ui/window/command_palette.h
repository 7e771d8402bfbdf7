#pragma once

#include "ui/widgets/row_view.h"

#include <QFrame>
#include <QLineEdit>

#include <span>

namespace netwright {

/// Finds any action by a few letters of its name, and runs it.
class CommandPalette : public QFrame {
    Q_OBJECT

public:
    CommandPalette(std::span<QAction* const> actions, QWidget* window);

private:
    void filter();
    void run(const QModelIndex& index);

    std::vector<QAction*> m_actions;
    std::vector<QAction*> m_shown;
    QLineEdit* m_line = new QLineEdit;
    RowView* m_view = new RowView;
    RowList m_rows;
};

} // namespace netwright

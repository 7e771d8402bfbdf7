#pragma once

#include "core/analysis/inference/operators.h"
#include "ui/panels/panel.h"
#include "ui/widgets/row_view.h"

#include <QLabel>
#include <QLineEdit>

namespace netwright {

/// The operators to drag onto the canvas, or to insert at the selection with Enter.
class OperatorsPanel : public Panel {
    Q_OBJECT

public:
    explicit OperatorsPanel(QWidget* parent = nullptr);

private:
    void attach() override;
    void catchUp() override { refresh(); }
    void refresh();
    void use(const QModelIndex& index);

    QLineEdit* m_search = new QLineEdit;
    RowView* m_view = new RowView;
    RowList* m_rows;
    QLabel* m_about;
    std::vector<Schema> m_shown;
};

} // namespace netwright

#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/row_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>

namespace netwright {

/// The steps of the order being shown, linked both ways to the selection.
class OrderPanel : public Panel {
    Q_OBJECT

public:
    explicit OrderPanel(QAction* storeOrder, QWidget* parent = nullptr);

private:
    void attach() override;
    void refresh();
    void followSelection();
    void request();
    bool eventFilter(QObject* watched, QEvent* event) override;
    void moveStep(int from, int to);

    QComboBox* m_order = new QComboBox;
    QCheckBox* m_hideConstants = new QCheckBox("Hide constants");
    QCheckBox* m_hideShapeOperators = new QCheckBox("Hide shape-only operators");
    QLabel* m_summary;
    RowView* m_view = new RowView;
    RowList m_rows;
    int m_dragged = -1;
};

} // namespace netwright

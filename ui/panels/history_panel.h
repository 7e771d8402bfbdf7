#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/row_view.h"

namespace netwright {

/// Every version of the model. Choosing one goes back or forward to it.
class HistoryPanel : public Panel {
    Q_OBJECT

public:
    explicit HistoryPanel(QWidget* parent = nullptr);

private:
    void attach() override;
    void refresh();

    RowView* m_view = new RowView;
    RowList m_rows;
};

} // namespace netwright

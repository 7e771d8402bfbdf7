#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/details_view.h"
#include "ui/widgets/row_view.h"

namespace netwright {

/// Every version of the model. Choosing one goes back or forward to it.
class HistoryPanel : public Panel {
    Q_OBJECT

public:
    explicit HistoryPanel(QWidget* parent = nullptr);

private:
    void attach() override;
    void changeEvent(QEvent* event) override;
    void refresh();
    void explainCurrent();

    RowView* m_view = new RowView;
    RowList m_rows;
    DetailsView* m_details = new DetailsView;
};

} // namespace netwright

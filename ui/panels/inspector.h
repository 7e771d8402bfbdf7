#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/details_view.h"

#include <QTimer>

namespace netwright {

/// All about the selection or, with none, about the graph.
class Inspector : public Panel {
    Q_OBJECT

public:
    /// The buttons are shown while nodes are selected.
    explicit Inspector(const std::vector<std::pair<QString, QAction*>>& buttons, QWidget* parent = nullptr);

protected:
    void changeEvent(QEvent* event) override;

private:
    void attach() override;
    void refreshSoon();
    void refresh();
    void refreshCosts();

    DetailsView* m_details = new DetailsView;
    QWidget* m_buttons = new QWidget;
    /// A rubber band changes the selection faster than a page can be laid out.
    QTimer m_delay;
    Selection m_shown;
};

} // namespace netwright

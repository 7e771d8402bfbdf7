#pragma once

#include "ui/window/page.h"

#include <QLabel>
#include <QPointer>
#include <QPushButton>
#include <QStatusBar>

namespace netwright {

/// The model's size, whether it is valid, and the zoom.
class StatusLine : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusLine(QWidget* parent = nullptr);
    void setPage(Page* page);

Q_SIGNALS:
    void problemsWanted();

private:
    void refresh();
    void refreshZoom();

    QPointer<Page> m_page;
    QLabel* m_summary;
    QPushButton* m_validity = new QPushButton;
    QLabel* m_zoom;
};

} // namespace netwright

#pragma once

#include "ui/window/page.h"

#include <QLabel>
#include <QPointer>
#include <QPushButton>
#include <QStatusBar>

namespace netwright {

/// The model's size, whether it is valid and has kept its results, and the zoom.
class StatusLine : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusLine(QWidget* parent = nullptr);
    void setPage(Page* page);

Q_SIGNALS:
    void problemsWanted();
    void comparisonWanted();

private:
    void refresh();
    void refreshZoom();
    void refreshVerdict();
    void refreshCounts();
    void refreshValidity();
    void refreshFit();

    QPointer<Page> m_page;
    QLabel* m_summary;
    QPushButton* m_verdict = new QPushButton;
    QPushButton* m_validity = new QPushButton;
    QPushButton* m_fit = new QPushButton;
    QLabel* m_zoom;
};

} // namespace netwright

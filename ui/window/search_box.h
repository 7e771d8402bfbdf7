#pragma once

#include "core/analysis/query/query.h"
#include "ui/panels/panel.h"

#include <QLabel>
#include <QLineEdit>
#include <QTimer>

namespace netwright {

/// Searches as you type, marks what it finds and steps through it.
class SearchBox : public Panel {
    Q_OBJECT

public:
    explicit SearchBox(QWidget* parent = nullptr);

    void begin();
    /// To the next match, or with -1 the one before.
    void advance(int direction);
    /// Selects all matches in the graph on the canvas.
    void selectAll();

Q_SIGNALS:
    void dismissed();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void attach() override;
    void refresh();
    void find(bool goToFirst);
    void present();

    QLineEdit* m_line = new QLineEdit;
    QLabel* m_count;
    QTimer m_delay;
    Job m_job;
    std::vector<Match> m_matches;
    /// -1 until one is gone to.
    std::ptrdiff_t m_current = -1;
};

} // namespace netwright

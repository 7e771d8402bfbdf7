#include "ui/widgets/busy_bar.h"

#include "ui/widgets/basics.h"

#include <QHBoxLayout>
#include <QProgressBar>

namespace netwright {

BusyBar::BusyBar(Job& job, const QString& activity, QWidget* parent) : QWidget(parent) {
    QLabel* label = makeLabel(activity, "muted");
    label->setWordWrap(false);
    auto* progress = new QProgressBar;

    progress->setTextVisible(false);
    progress->setFixedSize(110, 5);
    auto* cancel = new QPushButton("Cancel");
    cancel->setProperty("role", "link");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(label);
    layout->addWidget(progress);
    layout->addWidget(cancel);

    m_delay.setSingleShot(true);
    m_delay.setInterval(200);
    const auto follow = [this, &job, progress] {
        progress->setRange(0, 0);
        hide();
        job.isRunning() ? m_delay.start() : m_delay.stop();
    };
    follow();
    connect(&job, &Job::runningChanged, this, follow);
    connect(&job, &Job::progressed, progress, [progress](double share) {
        progress->setRange(0, 100);
        progress->setValue(static_cast<int>(100 * share));
    });
    connect(&m_delay, &QTimer::timeout, this, &QWidget::show);
    connect(cancel, &QPushButton::clicked, &job, [this, &job] {
        job.cancel();
        Q_EMIT cancelled();
    });
}

} // namespace netwright

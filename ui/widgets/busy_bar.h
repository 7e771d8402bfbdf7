#pragma once

#include "ui/document/job.h"

#include <QLabel>
#include <QTimer>

namespace netwright {

/// Shows that a job is running, with a button to cancel it. Work that is over in a blink does not make it flash.
class BusyBar : public QWidget {
    Q_OBJECT

public:
    BusyBar(Job& job, const QString& activity, QWidget* parent = nullptr);

Q_SIGNALS:
    void cancelled();

private:
    QTimer m_delay;
};

} // namespace netwright

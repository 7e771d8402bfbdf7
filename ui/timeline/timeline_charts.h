#pragma once

#include "core/analysis/query/selection.h"
#include "core/analysis/schedule/parallelism.h"

#include <QWidget>

namespace netwright {

/// A chart with steps or time across it. Clicking or dragging in it reports the place.
class TimelineChart : public QWidget {
    Q_OBJECT

public:
    void setMoment(Moment moment);

Q_SIGNALS:
    void stepChosen(int step);
    void selected(const netwright::Selection& selection);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

    QRectF plot() const;
    int stepCount() const;
    double xOf(double step) const;
    /// -1 before anything runs.
    int currentStep() const;
    void paintPlayhead(QPainter& painter) const;
    virtual void choose(QPointF position, bool pressed);

    Moment m_moment;
};

/// Live bytes by step, with the peak marked, over those of another order.
class MemoryChart : public TimelineChart {
    Q_OBJECT

public:
    void setRival(WalkthroughPtr rival, QString name);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QPolygonF outlineOf(const Walkthrough& walkthrough, std::int64_t highest) const;

    WalkthroughPtr m_rival;
    QString m_rivalName;
};

/// A bar for each value from its birth to its last reader. Of a long run, it shows the largest around the playhead.
class LifetimeChart : public TimelineChart {
    Q_OBJECT

protected:
    void paintEvent(QPaintEvent* event) override;
    void choose(QPointF position, bool pressed) override;

private:
    std::vector<std::pair<QRectF, ValueId>> m_bars;
    /// The steps in view.
    int m_first = 0;
    int m_count = 1;
};

/// A lane for each worker.
class WorkerChart : public TimelineChart {
    Q_OBJECT

public:
    void setParallelism(std::shared_ptr<const Parallelism> parallelism, int workers);

protected:
    void paintEvent(QPaintEvent* event) override;
    void choose(QPointF position, bool pressed) override;

private:
    QRectF barOf(const Parallelism::Task& task) const;

    std::shared_ptr<const Parallelism> m_parallelism;
    int m_workers = 1;
};

} // namespace netwright

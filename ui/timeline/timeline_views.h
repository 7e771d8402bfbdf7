#pragma once

#include "ui/document/document.h"
#include "ui/timeline/timeline_charts.h"
#include "ui/widgets/row_view.h"

#include <QComboBox>
#include <QLabel>
#include <QPointer>
#include <QSpinBox>

/// The tabs of the timeline.
namespace netwright {

class TimelineView : public QWidget {
    Q_OBJECT

public:
    /// With no moment, it empties.
    virtual void present(const Moment& moment) = 0;

Q_SIGNALS:
    void stepChosen(int step);
    void selected(const netwright::Selection& selection);

protected:
    void relay(TimelineChart* chart) const;
};

/// A short list under a heading, whose rows select what they name.
class TitledList : public QWidget {
    Q_OBJECT

public:
    TitledList(const QString& name, TimelineView& owner);
    void fill(const QString& title, std::size_t count, std::function<std::pair<RowList::Row, Selection>(int)> rowAt);

private:
    QLabel* m_title;
    RowList m_rows;
    std::function<std::pair<RowList::Row, Selection>(int)> m_rowAt;
};

class AlgorithmView : public TimelineView {
    Q_OBJECT

public:
    AlgorithmView();
    void present(const Moment& moment) override;

private:
    std::vector<QLabel*> m_lines;
    TitledList* m_held;
    TitledList* m_waiting;
};

class MemoryView : public TimelineView {
    Q_OBJECT

public:
    MemoryView();
    void present(const Moment& moment) override;
    void compareWith(std::optional<OrderKind> kind);

private:
    void refreshRival();

    Moment m_moment;
    MemoryChart* m_chart = new MemoryChart;
    QComboBox* m_rival = new QComboBox;
    TitledList* m_alive;
    Job m_job;
};

class LifetimeView : public TimelineView {
    Q_OBJECT

public:
    LifetimeView();
    void present(const Moment& moment) override { m_chart->setMoment(moment); }

private:
    LifetimeChart* m_chart = new LifetimeChart;
};

class ParallelView : public TimelineView {
    Q_OBJECT

public:
    ParallelView();
    void present(const Moment& moment) override;

private:
    void refresh();

    WalkthroughPtr m_walkthrough;
    std::shared_ptr<const Parallelism> m_found;
    QSpinBox* m_workers = new QSpinBox;
    QComboBox* m_cost = new QComboBox;
    QLabel* m_summary;
    WorkerChart* m_chart = new WorkerChart;
    Job m_job;
};

} // namespace netwright

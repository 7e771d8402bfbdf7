#pragma once

#include "core/analysis/query/selection.h"
#include "core/analysis/schedule/buffer_plan.h"
#include "core/analysis/schedule/worker_reel.h"
#include "ui/theme.h"

#include <QPainter>

/// Charts with steps or time across them. They paint on any device, so the window and the handouts share them.
namespace netwright {

class Chart {
public:
    /// What lies under a point of the last painting.
    struct Choice {
        /// A step of the order, or a frame of a reel.
        int position = 0;
        Selection selection;
    };

    virtual ~Chart() = default;

    void paint(QPainter& painter, const QRectF& area, const Theme& theme);
    virtual Choice choose(QPointF point) const;

    Moment moment;
    bool showsCursor = true;

protected:
    struct Pen {
        QPainter& painter;
        const Theme& theme;
        double line;
    };

    virtual void paintPlot(const Pen& pen) = 0;
    /// The widest label of the vertical axis.
    virtual QString widestLabel() const { return "999.9 MB"; }

    int stepCount() const;
    /// -1 before anything runs.
    int currentStep() const;
    double xOf(double position) const;
    double positionAt(QPointF point) const;
    /// Shows this stretch across the plot.
    void setStretch(double first, double count);
    /// Of a long order, the steps around the present one.
    void setStretchAroundStep();
    void paintStepAxis(const Pen& pen) const;
    void paintByteAxis(const Pen& pen, std::int64_t highest) const;
    void paintCursor(const Pen& pen, double position) const;
    void paintBar(const Pen& pen, const QRectF& bar, const QString& words, bool isLit, Selection selection);

    /// Inside the axes, and below a line for remarks.
    QRectF m_plot;
    double m_first = 0;
    double m_count = 1;

private:
    std::vector<std::pair<QRectF, Selection>> m_bars;
};

/// Live bytes by step, with the peak marked, over those of another order.
class MemoryChart : public Chart {
public:
    WalkthroughPtr rival;

private:
    void paintPlot(const Pen& pen) override;
    QPolygonF outlineOf(const Walkthrough& walkthrough, std::int64_t highest) const;
};

/// A bar for each value from its birth to its last reader. Of a long run, it shows the largest around the playhead.
class LifetimeChart : public Chart {
    void paintPlot(const Pen& pen) override;
    QString widestLabel() const override { return {}; }
};

/// The same bars, each as high as its size and at its offset in one buffer.
class BufferChart : public Chart {
public:
    std::shared_ptr<const BufferPlan> plan;

private:
    void paintPlot(const Pen& pen) override;
};

/// A lane for each worker, over time. The moment's reel must be a WorkerReel.
class WorkerChart : public Chart {
public:
    Choice choose(QPointF point) const override;

private:
    void paintPlot(const Pen& pen) override;
    QString widestLabel() const override { return "worker 88"; }
    const WorkerReel* reel() const { return dynamic_cast<const WorkerReel*>(moment.reel.get()); }
};

} // namespace netwright

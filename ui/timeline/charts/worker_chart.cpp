#include "core/analysis/query/cost.h"
#include "core/base/text.h"
#include "ui/text.h"
#include "ui/timeline/charts/chart.h"

namespace netwright {

void WorkerChart::paintPlot(const Pen& pen) {
    if (!reel())
        return;
    const auto& [painter, theme, line] = pen;
    const Parallelism& run = reel()->parallelism();
    const auto finish = static_cast<double>(run.finish);
    // An exercise's chart keeps its scale as the picks come.
    setStretch(0,
               moment.walkthrough->isFinished() ? finish : std::max(finish, static_cast<double>(run.criticalLength)));
    const double lane = std::min(m_plot.height() / run.plan.workers, 4 * line);
    m_plot.setHeight(lane * run.plan.workers);
    painter.fillRect(QRectF(m_plot.topLeft(), QPointF(xOf(finish), m_plot.bottom())),
                     QBrush(theme.disabled, Qt::BDiagPattern));
    std::vector<int> painted(run.plan.workers, -1);
    for (const Parallelism::Task& task : run.tasks) {
        const double right = xOf(static_cast<double>(task.end));
        if (std::exchange(painted[task.worker], static_cast<int>(right)) == static_cast<int>(right))
            continue;
        const double left = xOf(static_cast<double>(task.start));
        paintBar(pen, {left, m_plot.top() + lane * task.worker, right - left, lane},
                 right - left < 20 ? "" : toLine(moment.nameOf(task.node)), task.critical, {{task.node}});
    }
    painter.setPen(theme.muted);
    for (int worker = 0; lane >= line - 2 && worker < run.plan.workers; ++worker)
        painter.drawText(QRectF(m_plot.left() - 200, m_plot.top() + lane * worker, 194, lane),
                         Qt::AlignRight | Qt::AlignVCenter, QString("worker %1").arg(worker + 1));
    painter.drawText(m_plot.adjusted(0, -line - 4, 0, 0), Qt::AlignRight, "orange: critical path · hatched: idle");
    painter.drawLine(m_plot.bottomLeft(), m_plot.bottomRight());
    painter.drawText(QRectF(m_plot.left() - 200, m_plot.bottom() + 3, 186, line), Qt::AlignRight, "time");
    std::int64_t stride = 1;
    for (int round = 0; static_cast<double>(stride) * m_plot.width() < m_count * line * (stride < 100 ? 2 : 5) &&
                        stride < INT64_MAX / 8;
         ++round)
        stride = round % 3 == 1 ? stride * 5 / 2 : stride * 2;
    for (std::int64_t time = 0; static_cast<double>(time) <= m_count && time < INT64_MAX / 2; time += stride) {
        const double x = xOf(static_cast<double>(time));
        painter.drawLine(QPointF(x, m_plot.bottom()), QPointF(x, m_plot.bottom() + 3));
        painter.drawText(QRectF(x - 100, m_plot.bottom() + 3, 200, line), Qt::AlignHCenter, toQt(humanCount(time)));
    }
    paintCursor(pen, static_cast<double>(reel()->timeAt(moment.reelFrame)));
}

Chart::Choice WorkerChart::choose(QPointF point) const {
    return {reel() ? reel()->frameAt(static_cast<std::int64_t>(positionAt(point))) : 0, Chart::choose(point).selection};
}

} // namespace netwright

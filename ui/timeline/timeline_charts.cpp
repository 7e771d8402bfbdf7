#include "ui/timeline/timeline_charts.h"

#include "core/analysis/schedule/narration.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "ui/text.h"
#include "ui/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// Beside `x`, on the side that has room.
void writeBeside(QPainter& painter, const QRectF& plot, double x, double top, const QString& words,
                 const QColor& colour) {
    const QFontMetricsF metrics(painter.font());
    const double width = metrics.horizontalAdvance(words);
    painter.setPen(colour);
    painter.drawText(QPointF(x + 6 + width < plot.right() ? x + 6 : x - 6 - width, top + metrics.ascent()), words);
}

void writeIn(QPainter& painter, const QRectF& bar, const QString& words, const QColor& colour) {
    if (bar.width() < 24 || bar.height() < painter.fontMetrics().height() - 4)
        return;
    painter.setPen(colour);
    painter.drawText(bar.adjusted(4, -2, -2, 2), Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(words, Qt::ElideRight, static_cast<int>(bar.width()) - 6));
}

} // namespace

void TimelineChart::setMoment(Moment moment) {
    m_moment = std::move(moment);
    update();
}

QRectF TimelineChart::plot() const {
    return QRectF(rect()).adjusted(10, 6, -10, -6);
}

int TimelineChart::stepCount() const {
    return std::max(1, static_cast<int>(std::ranges::count(m_moment.walkthrough->sorting().included, true)));
}

double TimelineChart::xOf(double step) const {
    return plot().left() + plot().width() * step / stepCount();
}

int TimelineChart::currentStep() const {
    const Walkthrough::Frame& frame = m_moment.walkthrough->frame(m_moment.frame);
    return m_moment.frame == 0 || frame.searching
               ? -1
               : std::min(frame.done, static_cast<int>(m_moment.walkthrough->order().size()) - 1);
}

void TimelineChart::paintPlayhead(QPainter& painter) const {
    const double x = currentStep() < 0 ? plot().left() : xOf(currentStep() + 0.5);
    painter.setPen(QPen(Theme::current().text, 1.5));
    painter.drawLine(QPointF(x, plot().top() + fontMetrics().height()), QPointF(x, plot().bottom()));
}

void TimelineChart::mousePressEvent(QMouseEvent* event) {
    if (m_moment)
        choose(event->position(), true);
}

void TimelineChart::mouseMoveEvent(QMouseEvent* event) {
    if (m_moment)
        choose(event->position(), false);
}

void TimelineChart::choose(QPointF position, bool) {
    Q_EMIT stepChosen(std::clamp(static_cast<int>((position.x() - plot().left()) / plot().width() * stepCount()), 0,
                                 stepCount() - 1));
}

void MemoryChart::setRival(WalkthroughPtr rival, QString name) {
    m_rival = std::move(rival);
    m_rivalName = std::move(name);
    update();
}

QPolygonF MemoryChart::outlineOf(const Walkthrough& walkthrough, std::int64_t highest) const {
    // Several steps on one pixel show as the highest of them, so that no peak is lost.
    const QRectF area = plot().adjusted(0, fontMetrics().height() + 4, 0, 0);
    const int count = stepCount();
    const int together = std::max(1, count / std::max(1, static_cast<int>(area.width())));
    QPolygonF outline{area.bottomLeft()};
    for (int step = 0; const auto some : walkthrough.liveBytes() | std::views::chunk(together)) {
        const double y =
            area.bottom() - area.height() * static_cast<double>(std::ranges::max(some)) / static_cast<double>(highest);
        outline << QPointF(outline.back().x(), y);
        step += static_cast<int>(some.size());
        outline << QPointF(area.left() + area.width() * step / count, y);
    }
    return outline << QPointF(outline.back().x(), area.bottom());
}

void MemoryChart::paintEvent(QPaintEvent*) {
    if (!m_moment)
        return;
    const Theme& theme = Theme::current();
    const Walkthrough& own = *m_moment.walkthrough;
    const auto highest = std::max<std::int64_t>({1, own.peakBytes(), m_rival ? m_rival->peakBytes() : 0});
    QPainter painter(this);
    painter.setPen(QPen(theme.accent, 0));
    painter.setBrush(withAlpha(theme.accent, 56));
    painter.drawPolygon(outlineOf(own, highest));
    const double peak = xOf(own.peakStep() + 0.5);
    const double line = fontMetrics().height();
    if (m_rival && !m_rival->order().empty()) {
        painter.setPen(
            QPen(theme.leaving, stepCount() < 400 ? 2 : 0, stepCount() < 400 ? Qt::DashLine : Qt::SolidLine));
        painter.drawPolyline(outlineOf(*m_rival, highest));
        const std::optional<int> parting = firstDifference(own, *m_rival);
        if (parting)
            painter.fillRect(QRectF(xOf(*parting) - 1, plot().bottom() - line, 3, line), theme.leaving);
        const QString words = m_rivalName + toQt(text(": peak {}, {}", humanBytes(m_rival->peakBytes()),
                                                      parting            ? text("parts at step {}", *parting + 1)
                                                      : own.isFinished() ? "the same order"
                                                                         : "the same so far"));
        painter.setPen(theme.leaving);
        painter.drawText(plot(), peak < plot().center().x() ? Qt::AlignRight : Qt::AlignLeft, words);
    }
    if (own.order().empty())
        return;
    painter.setPen(QPen(theme.danger, 1, Qt::DotLine));
    painter.drawLine(QPointF(peak, plot().top()), QPointF(peak, plot().bottom()));
    writeBeside(painter, plot(), peak, plot().top(),
                toQt(text("peak {}, step {}", own.describePeak(), own.peakStep() + 1)), theme.danger);
    paintPlayhead(painter);
}

void LifetimeChart::paintEvent(QPaintEvent*) {
    constexpr int mostSteps = 60;
    m_bars.clear();
    if (!m_moment)
        return;
    const Theme& theme = Theme::current();
    const Walkthrough& walkthrough = *m_moment.walkthrough;
    const int now = currentStep();
    m_count = std::min(stepCount(), mostSteps);
    m_first = std::clamp((std::max(now, 0) / (mostSteps / 2) * 2 - 1) * (mostSteps / 4), 0, stepCount() - m_count);
    std::vector<Walkthrough::Lifetime> lives;
    std::ranges::copy_if(walkthrough.lifetimes(), std::back_inserter(lives),
                         [&](const auto& life) { return life.last >= m_first && life.first < m_first + m_count; });

    // The largest get the lanes first, and a lane is used again once its value is dead.
    std::ranges::stable_sort(lives, std::greater(), &Walkthrough::Lifetime::bytes);
    const double height = fontMetrics().height() + 4;
    std::vector<std::vector<std::pair<int, int>>> lanes(std::max(1, static_cast<int>(plot().height() / height) - 1));
    const auto at = [&](double step) {
        return plot().left() + plot().width() * std::clamp((step - m_first) / m_count, 0.0, 1.0);
    };
    QPainter painter(this);
    for (const auto& [value, bytes, first, last] : lives) {
        const auto isFree = [&](const auto& taken) {
            return std::ranges::all_of(taken, [&](auto span) { return span.second < first || last < span.first; });
        };
        const auto lane = std::ranges::find_if(lanes, isFree);
        if (lane == lanes.end())
            continue;
        lane->emplace_back(first, last);
        const QRectF bar(at(first) + 1, plot().top() + height * static_cast<double>(lane - lanes.begin()),
                         at(last + 1) - at(first) - 2, height - 2);
        const bool alive = first <= now && now <= last;
        painter.fillRect(bar, alive ? theme.leaving : theme.border);
        writeIn(painter, bar,
                toLine(text("{} · {}", walkthrough.version()->model.value(value).name, humanBytes(bytes))),
                alive ? theme.panel : theme.text);
        m_bars.emplace_back(bar, value);
    }
    painter.setPen(theme.muted);
    painter.drawText(
        plot(), Qt::AlignBottom | Qt::AlignLeft,
        toQt(text("Steps {} to {}{}", m_first + 1, m_first + m_count,
                  lives.size() > m_bars.size() ? text("; {} smaller values do not fit", lives.size() - m_bars.size())
                                               : "")));
    painter.setPen(QPen(theme.text, 1.5));
    painter.drawLine(QPointF(at(now + 0.5), plot().top()), QPointF(at(now + 0.5), plot().bottom() - height));
}

void LifetimeChart::choose(QPointF position, bool pressed) {
    if (!pressed)
        return;
    for (const auto& [bar, value] : m_bars)
        if (bar.contains(position))
            Q_EMIT selected({.value = value});
    Q_EMIT stepChosen(m_first + std::clamp(static_cast<int>((position.x() - plot().left()) / plot().width() * m_count),
                                           0, m_count - 1));
}

void WorkerChart::setParallelism(std::shared_ptr<const Parallelism> parallelism, int workers) {
    m_parallelism = std::move(parallelism);
    m_workers = workers;
    update();
}

QRectF WorkerChart::barOf(const Parallelism::Task& task) const {
    const double scale = plot().width() / static_cast<double>(m_parallelism->finish);
    const double lane = std::min(plot().height() / m_workers, fontMetrics().height() * 1.8);
    return {plot().left() + static_cast<double>(task.start) * scale, plot().top() + lane * task.worker,
            static_cast<double>(task.end - task.start) * scale, lane - (lane > 6 ? 2 : 0)};
}

void WorkerChart::paintEvent(QPaintEvent*) {
    if (!m_moment || !m_parallelism)
        return;
    const Theme& theme = Theme::current();
    const Walkthrough& walkthrough = *m_moment.walkthrough;
    QPainter painter(this);
    std::vector<int> painted(m_workers, -1);
    for (const Parallelism::Task& task : m_parallelism->tasks) {
        QRectF bar = barOf(task);
        if (std::exchange(painted[task.worker], static_cast<int>(bar.right())) == static_cast<int>(bar.right()))
            continue;
        bar.setWidth(bar.width() > 4 ? bar.width() - 2 : std::max(bar.width(), 1.0));
        painter.fillRect(bar, task.critical ? theme.leaving : withAlpha(theme.accent, 70));
        if (bar.width() >= 24)
            writeIn(painter, bar,
                    (task.critical ? "★ " : "") +
                        toLine(briefName(walkthrough, walkthrough.topology().position(task.node))),
                    task.critical ? theme.panel : theme.text);
    }
}

void WorkerChart::choose(QPointF position, bool pressed) {
    for (const Parallelism::Task& task :
         m_parallelism&& pressed ? m_parallelism->tasks : std::span<const Parallelism::Task>())
        if (barOf(task).contains(position))
            return Q_EMIT selected({{task.node}});
}

} // namespace netwright

#include "core/base/text.h"
#include "ui/text.h"
#include "ui/timeline/charts/chart.h"

#include <ranges>

namespace netwright {
namespace {

QString captionOf(const Moment& moment, const Walkthrough::Lifetime& life) {
    return toLine(text("{} · {}", moment.walkthrough->version()->model.value(life.value).name, humanBytes(life.bytes)));
}

} // namespace

QPolygonF MemoryChart::outlineOf(const Walkthrough& walkthrough, std::int64_t highest) const {
    // Several steps on one pixel show as the highest of them, so that no peak is lost.
    const int together = std::max(1, static_cast<int>(m_count / std::max(1.0, m_plot.width())));
    QPolygonF outline{m_plot.bottomLeft()};
    for (int step = 0; const auto some : walkthrough.liveBytes() | std::views::chunk(together)) {
        const double y = m_plot.bottom() -
                         m_plot.height() * static_cast<double>(std::ranges::max(some)) / static_cast<double>(highest);
        outline << QPointF(outline.back().x(), y);
        step += static_cast<int>(some.size());
        outline << QPointF(xOf(step), y);
    }
    return outline << QPointF(outline.back().x(), m_plot.bottom());
}

void MemoryChart::paintPlot(const Pen& pen) {
    const auto& [painter, theme, line] = pen;
    const Walkthrough& own = *moment.walkthrough;
    const auto highest = std::max<std::int64_t>({2, own.peakBytes(), rival ? rival->peakBytes() : 0});
    paintByteAxis(pen, highest);
    paintStepAxis(pen);
    painter.setPen(QPen(theme.accent, 0));
    painter.setBrush(withAlpha(theme.accent, 56));
    painter.drawPolygon(outlineOf(own, highest));
    QRectF remarks(m_plot.left(), m_plot.top() - line - 4, m_plot.width(), line);
    const QFontMetricsF metrics(painter.font(), painter.device());
    if (!own.order().empty()) {
        const double peak = xOf(own.peakStep() + 0.5);
        const QString words = toQt(text("peak {}, step {}", own.describePeak(), own.peakStep() + 1));
        painter.setPen(QPen(theme.danger, 1, Qt::DotLine));
        painter.drawLine(QPointF(peak, m_plot.top()), QPointF(peak, m_plot.bottom()));
        painter.drawText(remarks, Qt::AlignLeft, words);
        remarks.setLeft(remarks.left() + metrics.horizontalAdvance(words) + line);
    }
    if (rival && !rival->order().empty()) {
        painter.setPen(QPen(theme.leaving, m_count < 400 ? 2 : 0, m_count < 400 ? Qt::DashLine : Qt::SolidLine));
        painter.drawPolyline(outlineOf(*rival, highest));
        const std::optional<int> parting = firstDifference(own, *rival);
        const QString words = toQt(text("{}: {}, {}", orderNames()[std::to_underlying(rival->request().by)].id,
                                        humanBytes(rival->peakBytes()),
                                        parting            ? text("parts at step {}", *parting + 1)
                                        : own.isFinished() ? "the same order"
                                                           : "the same so far"));
        painter.drawText(remarks, Qt::AlignRight, metrics.elidedText(words, Qt::ElideRight, remarks.width()));
    }
    paintCursor(pen, currentStep() + 0.5);
}

void LifetimeChart::paintPlot(const Pen& pen) {
    m_plot.setLeft(m_plot.left() + 2 * pen.line);
    setStretchAroundStep();
    std::vector<Walkthrough::Lifetime> lives;
    std::ranges::copy_if(moment.walkthrough->lifetimes(), std::back_inserter(lives),
                         [this](const auto& life) { return life.last >= m_first && life.first < m_first + m_count; });

    // The largest get the lanes first, and a lane is used again once its value is dead.
    std::ranges::stable_sort(lives, std::greater(), &Walkthrough::Lifetime::bytes);
    const double height =
        std::clamp<double>(m_plot.height() / static_cast<double>(lives.size() + 1), pen.line + 4, 3 * pen.line + 4);
    std::vector<std::vector<std::pair<int, int>>> lanes(std::max(1, static_cast<int>(m_plot.height() / height)));
    const int now = currentStep();
    int leftOut = 0;
    for (const Walkthrough::Lifetime& life : lives) {
        const auto lane = std::ranges::find_if(lanes, [&](const auto& taken) {
            return std::ranges::all_of(taken,
                                       [&](auto span) { return span.second < life.first || life.last < span.first; });
        });
        leftOut += lane == lanes.end() ? 1 : 0;
        if (lane == lanes.end())
            continue;
        lane->emplace_back(life.first, life.last);
        const double top = m_plot.top() + height * static_cast<double>(lane - lanes.begin());
        paintBar(pen, {xOf(life.first), top, xOf(life.last + 1) - xOf(life.first), height}, captionOf(moment, life),
                 showsCursor && life.first <= now && now <= life.last, {.value = life.value});
    }
    paintStepAxis(pen);
    if (leftOut > 0)
        pen.painter.drawText(m_plot.adjusted(0, -height, 0, 0), Qt::AlignRight,
                             toQt(counted(leftOut, "smaller value") + " not shown"));
    paintCursor(pen, now + 0.5);
}

void BufferChart::paintPlot(const Pen& pen) {
    if (!plan || plan->bytes == 0)
        return;
    setStretchAroundStep();
    const auto yOf = [this](std::int64_t bytes) {
        return m_plot.bottom() - m_plot.height() * static_cast<double>(bytes) / static_cast<double>(plan->bytes);
    };
    pen.painter.fillRect(m_plot, QBrush(pen.theme.disabled, Qt::BDiagPattern));
    const int now = currentStep();
    std::int64_t used = 0;
    for (const auto& [life, offset] : plan->slots) {
        const bool isAlive = showsCursor && life.first <= now && now <= life.last;
        used += isAlive ? life.bytes : 0;
        if (life.last >= m_first && life.first < m_first + m_count)
            paintBar(pen,
                     {QPointF(xOf(life.first), yOf(offset + life.bytes)), QPointF(xOf(life.last + 1), yOf(offset))},
                     captionOf(moment, life), isAlive, {.value = life.value});
    }
    paintByteAxis(pen, plan->bytes);
    paintStepAxis(pen);
    pen.painter.drawText(m_plot.adjusted(0, -pen.line - 4, 0, 0), Qt::AlignRight,
                         toQt(used > 0 ? text("hatched space is wasted: {} now", humanBytes(plan->bytes - used))
                                       : "hatched space is wasted"));
    paintCursor(pen, now + 0.5);
}

} // namespace netwright

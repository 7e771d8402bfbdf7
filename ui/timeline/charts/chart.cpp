#include "ui/timeline/charts/chart.h"

#include "core/analysis/schedule/narration.h"
#include "core/base/text.h"
#include "ui/text.h"

#include <ranges>

namespace netwright {

void Chart::paint(QPainter& painter, const QRectF& area, const Theme& theme) {
    m_bars.clear();
    if (!moment)
        return;
    const QFontMetricsF metrics(painter.font(), painter.device());
    m_plot =
        area.adjusted(metrics.horizontalAdvance(widestLabel()) + 8, metrics.height() + 4, -10, -metrics.height() - 4);
    setStretch(0, stepCount());
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing, false);
    paintPlot({painter, theme, metrics.height()});
    painter.restore();
}

Chart::Choice Chart::choose(QPointF point) const {
    const auto bar = std::ranges::find_if(m_bars, [point](const auto& one) { return one.first.contains(point); });
    return {std::min(static_cast<int>(positionAt(point)), stepCount() - 1),
            bar == m_bars.end() ? Selection{} : bar->second};
}

int Chart::stepCount() const {
    return std::max(1, static_cast<int>(std::ranges::count(moment.walkthrough->sorting().included, true)));
}

int Chart::currentStep() const {
    const Walkthrough::Frame& frame = moment.walkthrough->frame(moment.frame);
    return moment.frame == 0 || frame.searching
               ? -1
               : std::min(frame.done, static_cast<int>(moment.walkthrough->order().size()) - 1);
}

double Chart::xOf(double position) const {
    return m_plot.left() + m_plot.width() * std::clamp((position - m_first) / m_count, 0.0, 1.0);
}

double Chart::positionAt(QPointF point) const {
    return m_first + m_count * std::clamp((point.x() - m_plot.left()) / std::max(m_plot.width(), 1.0), 0.0, 1.0);
}

void Chart::setStretch(double first, double count) {
    m_first = first;
    m_count = std::max(count, 1.0);
}

void Chart::setStretchAroundStep() {
    constexpr int mostSteps = 60;
    const int count = std::min(stepCount(), mostSteps);
    const int first = (std::max(currentStep(), 0) / (mostSteps / 2) * 2 - 1) * (mostSteps / 4);
    setStretch(std::clamp(first, 0, stepCount() - count), count);
}

void Chart::paintStepAxis(const Pen& pen) const {
    const QFontMetricsF metrics(pen.painter.font(), pen.painter.device());
    const double room = m_plot.width() / m_count;
    const auto end = static_cast<int>(m_first + m_count);
    const auto stride =
        static_cast<int>(std::ceil((metrics.horizontalAdvance(QString::number(end)) + 16) / std::max(room, 1e-6)));
    pen.painter.setPen(pen.theme.muted);
    pen.painter.drawLine(m_plot.bottomLeft(), m_plot.bottomRight());
    pen.painter.drawText(QRectF(m_plot.left() - 200, m_plot.bottom() + 3, 194, pen.line), Qt::AlignRight, "step");
    for (auto step = static_cast<int>(m_first); step < end; step += stride) {
        QString caption = QString::number(step + 1);
        if (const std::span<const int> order = moment.walkthrough->order(); step < std::ssize(order))
            if (const QString named = caption + " " + toLine(briefName(*moment.walkthrough, order[step]));
                metrics.horizontalAdvance(named) < room - 4)
                caption = named;
        pen.painter.drawText(QRectF(xOf(step + 0.5) - 200, m_plot.bottom() + 3, 400, pen.line), Qt::AlignHCenter,
                             caption);
    }
}

void Chart::paintByteAxis(const Pen& pen, std::int64_t highest) const {
    const int parts = m_plot.height() > 4 * pen.line ? 2 : 1;
    for (int part = 0; part <= parts; ++part) {
        const double y = m_plot.bottom() - m_plot.height() * part / parts;
        pen.painter.setPen(pen.theme.border);
        pen.painter.drawLine(QPointF(m_plot.left(), y), QPointF(m_plot.right(), y));
        pen.painter.setPen(pen.theme.muted);
        pen.painter.drawText(QRectF(m_plot.left() - 200, y - pen.line * 0.7, 194, pen.line), Qt::AlignRight,
                             part == 0 ? "0" : toQt(humanBytes(highest / parts * part)));
    }
    pen.painter.drawLine(m_plot.topLeft(), m_plot.bottomLeft());
}

void Chart::paintCursor(const Pen& pen, double position) const {
    pen.painter.setPen(QPen(pen.theme.text, 1.5));
    if (showsCursor)
        pen.painter.drawLine(QPointF(xOf(position), m_plot.top()), QPointF(xOf(position), m_plot.bottom()));
}

void Chart::paintBar(const Pen& pen, const QRectF& bar, const QString& words, bool isLit, Selection selection) {
    const QColor colour = isLit ? pen.theme.leaving : blend(pen.theme.panel, pen.theme.accent, 0.3);
    pen.painter.fillRect(
        QRectF(bar.topLeft(), QSizeF(std::max(bar.width() - 1.5, 1.0), std::max(bar.height() - 1.5, 1.0))), colour);
    m_bars.emplace_back(bar, std::move(selection));
    if (bar.width() < 20 || bar.height() < pen.line - 4)
        return;
    pen.painter.setPen(isLit ? pen.theme.panel : pen.theme.text);
    const QFontMetricsF metrics(pen.painter.font(), pen.painter.device());
    pen.painter.drawText(bar.adjusted(4, -3, -2, 2), Qt::AlignVCenter,
                         metrics.elidedText(words, Qt::ElideRight, bar.width() - 6));
}

} // namespace netwright

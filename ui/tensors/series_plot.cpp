#include "ui/tensors/series_plot.h"

#include "ui/text.h"
#include "ui/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <ranges>

namespace netwright {

SeriesPlot::SeriesPlot() {
    setMinimumHeight(2 * fontMetrics().height() + 52);
    setCursor(Qt::PointingHandCursor);
}

void SeriesPlot::setSeries(std::vector<Extent> series, const QString& upperName, const QString& lowerName) {
    m_series = std::move(series);
    m_upperName = upperName;
    m_lowerName = lowerName;
    update();
}

void SeriesPlot::setCurrent(int position) {
    m_current = position;
    update();
}

QRectF SeriesPlot::area() const {
    const int caption = fontMetrics().height() + 2;
    return QRectF(rect()).adjusted(8, caption, -8, -caption);
}

double SeriesPlot::xOf(std::size_t position) const {
    const auto last = static_cast<double>(std::max<std::size_t>(m_series.size(), 2) - 1);
    return area().left() + area().width() * static_cast<double>(position) / last;
}

void SeriesPlot::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    const QRectF plot = area();
    QPainter painter(this);
    painter.fillRect(rect(), theme.panel);
    painter.fillRect(plot, theme.canvas);
    double lowest = std::nan("");
    double highest = std::nan("");
    // One bar for each column of pixels, however many positions fall there.
    for (int lastBar = -1; const auto& [position, extent] : std::views::enumerate(m_series)) {
        lowest = std::fmin(lowest, std::fmin(extent.lowest, extent.highest));
        highest = std::fmax(highest, std::fmax(extent.lowest, extent.highest));
        const auto x = static_cast<int>(xOf(position));
        if (!extent.isFinite && std::exchange(lastBar, x) != x)
            painter.fillRect(QRectF(x - 1, plot.top(), 3, plot.height()), blend(theme.canvas, theme.danger, 0.55));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    const auto yOf = [&](double figure) {
        return plot.bottom() - 2 -
               (plot.height() - 4) * (highest > lowest ? (figure - lowest) / (highest - lowest) : 0.5);
    };
    for (const auto& [line, colour] :
         {std::pair(&Extent::lowest, theme.leaving), std::pair(&Extent::highest, theme.accent)}) {
        painter.setPen(QPen(colour, 1.5));
        for (std::size_t position = 0; position < m_series.size(); ++position) {
            const std::size_t before =
                position > 0 && !std::isnan(m_series[position - 1].*line) ? position - 1 : position;
            if (!std::isnan(m_series[position].*line))
                painter.drawLine(QPointF(xOf(before) - (before == position ? 1 : 0), yOf(m_series[before].*line)),
                                 QPointF(xOf(position), yOf(m_series[position].*line)));
        }
    }
    const QRectF captions = QRectF(rect()).adjusted(8, 0, -8, 0);
    for (const auto& [side, figure, name, colour] : {std::tuple(Qt::AlignTop, highest, m_upperName, theme.accent),
                                                     std::tuple(Qt::AlignBottom, lowest, m_lowerName, theme.leaving)}) {
        painter.setPen(theme.muted);
        painter.drawText(captions, static_cast<int>(side | Qt::AlignLeft),
                         std::isnan(figure) ? "" : toQt(text("{:.3g}", figure)));
        painter.setPen(colour);
        painter.drawText(captions, static_cast<int>(side | Qt::AlignRight), name);
    }
    painter.setPen(QPen(theme.text, 1));
    if (m_current >= 0 && m_current < std::ssize(m_series))
        painter.drawLine(QPointF(xOf(m_current), plot.top()), QPointF(xOf(m_current), plot.bottom()));
}

void SeriesPlot::mousePressEvent(QMouseEvent* event) {
    const double share = std::clamp((event->position().x() - area().left()) / area().width(), 0.0, 1.0);
    if (!m_series.empty())
        Q_EMIT chosen(static_cast<int>(std::lround(share * static_cast<double>(m_series.size() - 1))));
}

void SeriesPlot::mouseMoveEvent(QMouseEvent* event) {
    mousePressEvent(event);
}

} // namespace netwright

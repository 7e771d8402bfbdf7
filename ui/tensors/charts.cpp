#include "ui/tensors/charts.h"

#include "core/base/text.h"
#include "ui/text.h"
#include "ui/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>
#include <ranges>

namespace netwright {
namespace {

/// What is left for the chart above a line of captions.
QRectF plotOf(const QWidget& widget) {
    return QRectF(widget.rect()).adjusted(14, 14, -14, -widget.fontMetrics().height() - 16);
}

void paintCaptions(QPainter& painter, const QWidget& widget, const std::array<std::string, 3>& captions) {
    const QRectF line(plotOf(widget).bottomLeft() + QPointF(0, 6),
                      QSizeF(plotOf(widget).width(), widget.fontMetrics().height()));
    painter.setPen(Theme::current().muted);
    for (const auto& [caption, side] :
         std::views::zip(captions, std::array{Qt::AlignLeft, Qt::AlignHCenter, Qt::AlignRight}))
        painter.drawText(line, static_cast<int>(side), toQt(caption));
}

/// Shows what `describe` says of the place under the pointer, as shares of the plot's width and height.
template <class Describe>
bool showTip(QWidget& widget, QEvent* event, const Describe& describe) {
    const auto* help = event->type() == QEvent::ToolTip ? static_cast<QHelpEvent*>(event) : nullptr;
    const QRectF plot = plotOf(widget);
    if (!help || !plot.adjusted(0, 0, -1, -1).contains(help->pos()))
        return false;
    const QPointF offset = help->pos() - plot.topLeft();
    QToolTip::showText(help->globalPos(),
                       toToolTip(toQt(describe(offset.x() / plot.width(), offset.y() / plot.height()))), &widget);
    return true;
}

std::int64_t cellAt(double share, std::int64_t count) {
    return static_cast<std::int64_t>(share * static_cast<double>(count));
}

} // namespace

void Histogram::setStatistics(TensorStatistics statistics) {
    m_statistics = std::move(statistics);
    update();
}

bool Histogram::event(QEvent* event) {
    const auto describe = [this](double x, double) {
        const std::int64_t bin = cellAt(x, std::ssize(m_statistics.bins));
        const auto edge = [&](std::int64_t at) {
            return std::lerp(m_statistics.lowest, m_statistics.highest,
                             static_cast<double>(at) / static_cast<double>(m_statistics.bins.size()));
        };
        return text("{:.4g} to {:.4g}: {}", edge(bin), edge(bin + 1), counted(m_statistics.bins[bin], "element"));
    };
    return (!m_statistics.bins.empty() && showTip(*this, event, describe)) || QWidget::event(event);
}

void Histogram::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::current().panel);
    const std::vector<std::int64_t>& bins = m_statistics.bins;
    if (bins.empty())
        return;
    const QRectF plot = plotOf(*this);
    const std::int64_t tallest = std::ranges::max(bins);
    const double step = plot.width() / static_cast<double>(bins.size());
    for (double left = plot.left(); const std::int64_t count : bins) {
        // An outlier is what one looks for, so no bar is too low to see.
        const double height =
            count == 0 ? 0 : std::max(2.0, plot.height() * static_cast<double>(count) / static_cast<double>(tallest));
        painter.fillRect(QRectF(std::exchange(left, left + step), plot.bottom() - height, step - 1, height),
                         Theme::current().accent);
    }
    std::string middle = text("tallest bar: {}", grouped(tallest));
    if (const double span = m_statistics.highest - m_statistics.lowest; m_range && span > 0) {
        const auto placeOf = [&](double number) {
            return plot.left() + plot.width() * std::clamp((number - m_statistics.lowest) / span, 0.0, 1.0);
        };
        QColor shade = Theme::current().danger;
        painter.setPen(QPen(shade, 1, Qt::DashLine));
        shade.setAlpha(50);
        for (const auto& [bound, edge] :
             {std::pair(placeOf(m_range->first), plot.left()), std::pair(placeOf(m_range->second), plot.right())}) {
            painter.fillRect(QRectF(QPointF(bound, plot.top()), QPointF(edge, plot.bottom())).normalized(), shade);
            painter.drawLine(QPointF(bound, plot.top()), QPointF(bound, plot.bottom()));
        }
        middle = text("clipped to {} … {}", humanNumber(m_range->first), humanNumber(m_range->second));
    }
    painter.setPen(Theme::current().border);
    painter.drawLine(plot.bottomLeft(), plot.bottomRight());
    paintCaptions(painter, *this, {humanNumber(m_statistics.lowest), middle, humanNumber(m_statistics.highest)});
}

void HeatMap::setSample(const TensorGrid& grid, TensorGrid::Sample sample) {
    m_grid = grid;
    m_sample = std::move(sample);
    m_reach = 0;
    for (const double number : m_sample.numbers)
        m_reach = std::max(m_reach, std::isfinite(number) ? std::abs(number) : 0);
    update();
}

bool HeatMap::event(QEvent* event) {
    const auto describe = [this](double x, double y) {
        const std::int64_t row = cellAt(y, m_sample.rows);
        const std::int64_t column = cellAt(x, m_sample.columns);
        const auto at = static_cast<std::size_t>(row * m_sample.columns + column);
        return at >= m_sample.numbers.size()
                   ? ""
                   : text("[{}] [{}]: {:.5g}", m_grid->rowTitle(row * m_grid->rows() / m_sample.rows),
                          m_grid->columnTitle(column * m_grid->columns() / m_sample.columns), m_sample.numbers[at]);
    };
    return (!m_sample.numbers.empty() && showTip(*this, event, describe)) || QWidget::event(event);
}

void HeatMap::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(rect(), theme.panel);
    if (m_sample.numbers.empty())
        return;
    QImage image(static_cast<int>(m_sample.columns), static_cast<int>(m_sample.rows), QImage::Format_RGB32);
    image.fill(theme.panel);
    for (int at = 0; const double number : m_sample.numbers) {
        const double strength = m_reach == 0 ? 0 : std::pow(std::abs(number) / m_reach, 0.75);
        image.setPixelColor(at % image.width(), at / image.width(),
                            std::isfinite(number)
                                ? blend(theme.panel, number < 0 ? theme.accent : theme.danger, strength)
                                : theme.text);
        ++at;
    }
    painter.drawImage(plotOf(*this), image);
    painter.setPen(theme.border);
    painter.drawRect(plotOf(*this));
    const bool sampled = m_sample.rows < m_grid->rows() || m_sample.columns < m_grid->columns();
    paintCaptions(painter, *this,
                  {text("blue: down to {:.4g}", -m_reach),
                   text("{}{} × {} cells", sampled ? "a sample of " : "", m_sample.rows, m_sample.columns),
                   text("red: up to {:.4g}", m_reach)});
}

} // namespace netwright

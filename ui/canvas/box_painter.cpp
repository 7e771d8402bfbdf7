#include "core/layout/metrics.h"
#include "ui/canvas/geometry.h"
#include "ui/canvas/scene_painter.h"

namespace netwright {
namespace {

using namespace metrics;

constexpr double cornerRadius = 6;

class BoxPainter {
public:
    explicit BoxPainter(const Painting& painting)
        : m_painting(painting), m_painter(painting.painter), m_theme(painting.theme), m_overlay(painting.overlay) {}

    void paint() const {
        for (const int index : m_painting.scene.boxesIn(m_painting.area.grown(12))) {
            const Box& box = m_painting.scene.boxes()[index];
            m_painting.showsText() ? paintNear(box) : paintFar(box);
        }
    }

private:
    bool isFaded(const Box& box) const {
        return m_overlay.removed.contains(box.node) ||
               (box.node && !m_overlay.steps.empty() && !m_overlay.steps.contains(box.node));
    }

    /// The colour of the ring around a box, if it has one.
    std::optional<QColor> markOf(const Box& box) const {
        if (m_overlay.removed.contains(box.node))
            return m_theme.danger;
        if (m_overlay.selected.contains(box.node) || (box.value && box.value == m_overlay.selectedValue))
            return m_theme.accent;
        if (m_overlay.altered.contains(box.node) || m_overlay.found.contains(box.node))
            return m_theme.leaving;
        if (m_overlay.faulty.contains(box.node))
            return m_theme.danger;
        return std::nullopt;
    }

    void paintFar(const Box& box) const {
        const double pixel = 1 / m_painting.zoom;
        QRectF rect = toQt(box.rect);
        rect.setSize(rect.size().expandedTo({pixel, pixel}));
        if (const auto mark = markOf(box))
            m_painter.fillRect(rect.adjusted(-2 * pixel, -2 * pixel, 2 * pixel, 2 * pixel), *mark);
        m_painter.fillRect(rect,
                           withAlpha(box.node ? m_theme.colourOf(box.family) : m_theme.wire, isFaded(box) ? 90 : 255));
    }

    void rounded(const QRectF& rect, double radius, const QBrush& fill, const QPen& pen = Qt::NoPen) const {
        m_painter.setPen(pen);
        m_painter.setBrush(fill);
        m_painter.drawRoundedRect(rect, radius, radius);
    }

    void paintNear(const Box& box) const {
        const QRectF rect = toQt(box.rect);
        const double radius = box.node ? cornerRadius : rect.height() / 2;
        const bool removed = m_overlay.removed.contains(box.node);
        if (const auto mark = markOf(box))
            rounded(rect.adjusted(-3, -3, 3, 3), radius + 3, withAlpha(*mark, 45),
                    QPen(*mark, 1.8, removed ? Qt::DashLine : Qt::SolidLine));
        m_painter.setOpacity(isFaded(box) ? 0.38 : 1);
        box.node ? paintOperator(box) : paintPort(box);
        m_painter.setOpacity(1);
        if (removed || m_overlay.faulty.contains(box.node)) {
            const QRectF badge(rect.topLeft() - QPointF(8, 8), QSizeF(16, 16));
            rounded(badge, 8, m_theme.danger, QPen(m_theme.canvas, 1.5));
            m_painting.write(badge, Qt::AlignHCenter, removed ? "×" : "!", Qt::white, titleFont, true);
        }
    }

    void paintPort(const Box& box) const {
        const QRectF rect = toQt(box.rect);
        const bool missing = box.kind == Box::Kind::Missing;
        const bool foreign = missing || box.kind == Box::Kind::Capture;
        const QColor edge = missing ? m_theme.danger : box.kind == Box::Kind::Weight ? m_theme.boxBorder : m_theme.wire;
        rounded(rect, rect.height() / 2, foreign ? m_theme.canvas : m_theme.port,
                QPen(edge, box.kind == Box::Kind::Output ? 1.8 : 1, foreign ? Qt::DashLine : Qt::SolidLine));
        m_painting.write(rect.adjusted(textPadding, 0, -textPadding, 0), Qt::AlignHCenter, box.title,
                         missing ? m_theme.danger : m_theme.text, titleFont);
    }

    void paintOperator(const Box& box) const {
        const QRectF rect = toQt(box.rect);
        const QRectF header(rect.topLeft(), QSizeF(rect.width(), headerHeight));
        const QColor colour = m_theme.colourOf(box.family);
        if (!box.rows.empty())
            rounded(rect.adjusted(0.5, 0.5, -0.5, -0.5), cornerRadius, m_theme.box, m_theme.boxBorder);
        rounded(header, cornerRadius, colour);
        if (!box.rows.empty())
            m_painter.fillRect(header.adjusted(0, headerHeight / 2, 0, 0), colour);

        const QRectF inside = header.adjusted(textPadding, 0, -textPadding + 2, 0);
        m_painting.write(inside, Qt::AlignLeft, box.title, Qt::white, titleFont, true);
        if (const auto step = m_overlay.steps.find(box.node); step != m_overlay.steps.end())
            m_painting.write(inside, Qt::AlignRight, std::to_string(step->second), withAlpha(Qt::white, 215),
                             smallFont);
        for (std::size_t row = 0; row < box.rows.size(); ++row)
            paintRow(box.rows[row], toQt(box.rowRect(row)));
    }

    void paintRow(const Row& row, const QRectF& rect) const {
        const QRectF inside = rect.adjusted(textPadding, 0, -textPadding, 0);
        const bool chosen = row.value && (row.value == m_overlay.selectedValue || row.value == m_overlay.hoveredValue);
        if (row.kind == Row::Kind::Tag) {
            const QRectF pill(inside.left() - 4, rect.top() + 1.5,
                              std::min(textWidth(row.label, smallFont) + 16, inside.width() + 8), rect.height() - 3);
            rounded(pill, pill.height() / 2, withAlpha(m_theme.tag, chosen ? 90 : 30), withAlpha(m_theme.tag, 170));
            return m_painting.write(pill, Qt::AlignHCenter, row.label, m_theme.tag, smallFont);
        }
        if (chosen)
            rounded(rect.adjusted(3, 0, -3, 0), 3, m_theme.accentSoft);
        const bool opens = row.kind == Row::Kind::Graph;
        m_painting.write(inside, Qt::AlignLeft, row.label, opens ? m_theme.text : m_theme.muted, smallFont);
        m_painting.write(inside, Qt::AlignRight, row.detail, opens ? m_theme.accent : m_theme.text, smallFont);
    }

    const Painting& m_painting;
    QPainter& m_painter;
    const Theme& m_theme;
    const Overlay& m_overlay;
};

} // namespace

void paintBoxes(const Painting& painting) {
    BoxPainter(painting).paint();
}

} // namespace netwright

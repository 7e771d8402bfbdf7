#include "core/base/text.h"
#include "core/layout/metrics.h"
#include "ui/canvas/geometry.h"
#include "ui/canvas/scene_painter.h"

#include <QPainterPath>

#include <cmath>

namespace netwright {
namespace {

using namespace metrics;

constexpr double cornerRadius = 6;
constexpr double groupRadius = 9;

class BoxPainter {
public:
    explicit BoxPainter(const Painting& painting)
        : m_painting(painting), m_painter(painting.painter), m_theme(painting.theme), m_overlay(painting.overlay) {}

    /// Frames go under the wires, and all else over them.
    void paint(bool frames) const {
        QPoint lastPixel(INT_MIN, INT_MIN);
        for (const int index : m_painting.scene.boxesIn(m_painting.area.grown(12))) {
            const Box& box = m_painting.scene.boxes()[index];
            if ((box.kind == Box::Kind::Frame) != frames)
                continue;
            const Marks marks = m_painting.marksOf(index);
            // From afar, hundreds of boxes in a row fall on one pixel.
            const QPoint pixel = (toQt(box.rect.centre()) * m_painting.zoom).toPoint();
            if (!frames && !m_painting.showsWires() && std::exchange(lastPixel, pixel) == pixel &&
                !ringOf(marks, m_theme))
                continue;
            frames ? paintFrame(box, marks) : m_painting.showsText() ? paintNear(box, marks) : paintFar(box, marks);
        }
    }

private:
    bool isFaded(const Box& box, const Marks& marks) const {
        if (m_overlay.moment && !marks.removed && (!marks.dimmed || m_overlay.moment.reel))
            return box.node && m_overlay.moment.isFaded(box.node);
        return (marks.removed && m_overlay.fadesRemoved) || marks.dimmed ||
               (!m_overlay.steps.empty() && marks.firstStep == 0 && !box.isPort() && !isInBody(box));
    }

    std::optional<double> amountOf(const Box& box) const {
        return m_overlay.boxAmounts.empty() || box.isPort()
                   ? std::nullopt
                   : std::optional(m_overlay.boxAmounts[&box - m_painting.scene.boxes().data()]);
    }

    /// From grey for nothing to red for the highest amount in the drawing.
    QColor colourOf(const Box& box, const Marks& marks) const {
        const std::optional<double> amount = amountOf(box);
        if (!amount && marks.isWhollyColoured)
            return Theme::markColour(marks.colour);
        if (!amount && box.block)
            return m_theme.colourOf(box.block->contents);
        if (!amount)
            return box.node ? m_theme.colourOf(box.family) : m_theme.wire;
        if (std::isnan(*amount) || *amount == 0)
            return 0x8a93a3;
        const double heat = std::isinf(*amount) ? 1 : m_overlay.shading.heat(*amount, m_overlay.highestAmount);
        return blend(QColor(0xc99a3c), QColor(0xb3122a), std::clamp(heat, 0.0, 1.0));
    }

    /// What the timeline's sentences call a node, while it plays.
    std::string nameOf(const Box& box) const {
        const std::string name = m_overlay.moment && box.node ? m_overlay.moment.nameOf(box.node) : "";
        return name.empty() ? box.title : name;
    }

    std::string titleOf(const Box& box) const {
        const std::string name = nameOf(box);
        return name.starts_with(box.title + " #") ? box.title : name;
    }

    /// The number or the operator that the title leaves out, if there is room.
    std::string restOfName(const Box& box) const {
        const std::string title = titleOf(box);
        const std::string rest = title == box.title ? nameOf(box).substr(title.size()) : box.title;
        const double needed = textWidth(title, titleFont, true) + textWidth(rest, smallFont);
        return needed < box.rect.width - 2 * textPadding ? rest : "";
    }

    std::string noteOf(const Box& box, const Marks& marks) const {
        const std::optional<double> amount = amountOf(box);
        if (m_overlay.moment && box.node && !amount)
            return restOfName(box);
        if (amount)
            return std::isnan(*amount) ? "" : m_overlay.shading.spell(*amount);
        return m_overlay.moment ? "" : stepsOf(marks);
    }

    /// The order numbers the graph on the canvas, not the bodies that are open in it.
    bool isInBody(const Box& box) const {
        return box.frame >= 0 &&
               (m_painting.scene.boxes()[box.frame].node || isInBody(m_painting.scene.boxes()[box.frame]));
    }

    void paintFar(const Box& box, const Marks& marks) const {
        const double pixel = 1 / m_painting.zoom;
        QRectF rect = toQt(box.rect);
        rect.setSize(rect.size().expandedTo({pixel, pixel}));
        if (const auto ring = ringOf(marks, m_theme))
            m_painter.fillRect(rect.adjusted(-2 * pixel, -2 * pixel, 2 * pixel, 2 * pixel), *ring);
        m_painter.fillRect(rect, withAlpha(colourOf(box, marks), isFaded(box, marks) ? 90 : 255));
        // A group's name stays for as long as it can be read, by growing to fill its box.
        if (const double size = std::min(11 * pixel, rect.height() * 0.8);
            box.kind == Box::Kind::Group && size >= 7 * pixel)
            m_painting.write(rect, Qt::AlignHCenter, box.title, Qt::white, static_cast<int>(size), true);
    }

    void paintNear(const Box& box, const Marks& marks) const {
        const QRectF rect = toQt(box.rect);
        const double radius = box.isPort() ? headerHeight / 2 : box.node ? cornerRadius : groupRadius;
        if (const auto ring = ringOf(marks, m_theme))
            m_painting.rounded(rect.adjusted(-3, -3, 3, 3), radius + 3, withAlpha(*ring, 45),
                               QPen(*ring, 1.8, marks.removed ? Qt::DashLine : Qt::SolidLine));
        m_painter.setOpacity(isFaded(box, marks) ? 0.38 : 1);
        if (box.isPort())
            paintPort(box);
        else if (box.node || (box.block && box.block->isFused))
            paintOperator(box, marks);
        else
            paintBlock(m_painting, box, {colourOf(box, marks), noteOf(box, marks)});
        for (std::size_t row = 0; row < box.rows.size(); ++row)
            paintRow(m_painting, box, row);
        m_painter.setOpacity(1);
        const auto paintBadge = [&](QPointF centre, const QColor& colour, const char* sign) {
            const QRectF badge(centre - QPointF(8, 8), QSizeF(16, 16));
            m_painting.rounded(badge, 8, colour, QPen(m_theme.canvas, 1.5));
            m_painting.write(badge, Qt::AlignHCenter, sign, Qt::white, titleFont, true);
        };
        if (marks.removed || marks.faulty)
            paintBadge(rect.topLeft(), m_theme.danger, marks.removed ? "×" : "!");
        else if (marks.added || marks.changed)
            paintBadge(rect.topLeft(), marks.added ? m_theme.entering : m_theme.leaving, marks.added ? "+" : "≠");
        if (marks.hasBreakpoint)
            paintBadge(rect.topRight(), m_theme.danger, "▪");
        if (marks.isBookmarked)
            paintBadge(rect.bottomLeft(), m_theme.accent, "★");
        if (marks.colour >= 0 && !marks.isWhollyColoured)
            paintBadge(rect.bottomRight(), Theme::markColour(marks.colour), "");
    }

    void paintPort(const Box& box) const {
        const QRectF rect = toQt(box.rect);
        const bool missing = box.kind == Box::Kind::Missing;
        const bool foreign = missing || box.kind == Box::Kind::Elsewhere;
        const QColor edge = missing ? m_theme.danger : box.kind == Box::Kind::Weight ? m_theme.boxBorder : m_theme.wire;
        if (!box.ports.empty())
            m_painting.rounded(rect.translated(4, 3), headerHeight / 2, m_theme.port, edge);
        m_painting.rounded(rect, headerHeight / 2, foreign ? m_theme.canvas : m_theme.port,
                           QPen(edge, box.kind == Box::Kind::Output ? 1.8 : 1, foreign ? Qt::DashLine : Qt::SolidLine));
        if (!box.key.empty())
            paintToggle(m_painting, box, m_theme.muted);
        m_painting.write(rect.adjusted(textPadding + (box.key.empty() ? 0 : toggleWidth), 0, -textPadding, 0),
                         Qt::AlignHCenter, box.title, missing ? m_theme.danger : m_theme.text, titleFont);
    }

    /// The title, after an arrow if the box opens and closes, and a muted note at the right.
    void paintHeader(const Box& box, QRectF header, const QColor& colour, const std::string& note,
                     const QColor& noteColour) const {
        header.adjust(textPadding, 0, 2 - textPadding, 0);
        if (!box.key.empty()) {
            paintToggle(m_painting, box, colour);
            header.setLeft(header.left() + toggleWidth);
        }
        m_painting.write(header, Qt::AlignLeft, titleOf(box), colour, titleFont, true);
        m_painting.write(header, Qt::AlignRight, note, noteColour, smallFont);
    }

    static std::string stepsOf(const Marks& marks) {
        return marks.firstStep == 0                ? ""
               : marks.firstStep == marks.lastStep ? std::to_string(marks.firstStep)
                                                   : text("{}–{}", marks.firstStep, marks.lastStep);
    }

    void paintOperator(const Box& box, const Marks& marks) const {
        const QRectF rect = toQt(box.rect);
        const QRectF header = box.rows.empty() ? rect : toQt(box.headerRect());
        const QColor colour = colourOf(box, marks);
        if (!box.rows.empty())
            m_painting.rounded(rect.adjusted(0.5, 0.5, -0.5, -0.5), cornerRadius, m_theme.box, m_theme.boxBorder);
        // One shape, since two that overlap would show through each other when the box is faded.
        QPainterPath shape;
        shape.setFillRule(Qt::WindingFill);
        shape.addRoundedRect(header, cornerRadius, cornerRadius);
        if (!box.rows.empty())
            shape.addRect(header.adjusted(0, headerHeight / 2, 0, 0));
        m_painter.fillPath(shape, colour);
        // A waiting node is read and clicked, so its name does not fade with it.
        const bool waits = m_overlay.moment && isFaded(box, marks);
        const QColor ink = waits ? m_theme.text : Qt::white;
        const double opacity = m_painter.opacity();
        m_painter.setOpacity(waits ? 0.8 : opacity);
        paintHeader(box, header, ink, noteOf(box, marks), withAlpha(ink, 215));
        m_painter.setOpacity(opacity);
    }

    void paintFrame(const Box& box, const Marks& marks) const {
        // A frame may be a million pixels long, so only the part in view is drawn.
        const QRectF rect = toQt(box.rect).intersected(toQt(m_painting.area.grown(40)));
        const QColor tint = box.node                 ? m_theme.colourOf(box.family)
                            : marks.isWhollyColoured ? Theme::markColour(marks.colour)
                            : box.block              ? m_theme.colourOf(box.block->contents)
                                                     : m_theme.group;
        const QColor edge = marks.selected ? m_theme.accent
                            : box.block    ? withAlpha(tint, 130)
                            : box.node     ? tint.lighter(m_theme.isDark ? 150 : 100)
                                           : m_theme.boxBorder;
        const bool isBody = box.key.empty();
        m_painting.rounded(rect, groupRadius, isBody ? m_theme.canvas : withAlpha(tint, box.node ? 30 : 10),
                           QPen(edge, marks.selected            ? 1.6
                                      : m_painting.zoom <= 1.25 ? 0
                                                                : 1));
        if (!m_painting.showsText())
            return;
        const QRectF header = toQt(box.headerRect());
        paintHeader(box, header, isBody ? m_theme.muted : m_theme.text, box.node ? stepsOf(marks) : "", m_theme.muted);
        for (std::size_t row = 0; row < box.rows.size(); ++row)
            paintRow(m_painting, box, row);
        const double taken = box.rows.empty() ? textPadding + toggleWidth + textWidth(box.title, titleFont, true)
                                              : box.rows.back().place.right();
        m_painting.write(header.adjusted(taken + 6, 0, 0, 0), Qt::AlignLeft, box.detail, m_theme.muted, smallFont);
    }

    const Painting& m_painting;
    QPainter& m_painter;
    const Theme& m_theme;
    const Overlay& m_overlay;
};

} // namespace

std::optional<QColor> ringOf(const Marks& marks, const Theme& theme) {
    if (marks.removed || marks.selected)
        return marks.removed ? theme.danger : theme.accent;
    if (marks.added)
        return theme.entering;
    if (marks.noted || marks.changed || marks.faulty)
        return marks.noted || marks.changed ? theme.leaving : theme.danger;
    return std::nullopt;
}

void paintFrames(const Painting& painting) {
    BoxPainter(painting).paint(true);
}

void paintBoxes(const Painting& painting) {
    BoxPainter(painting).paint(false);
}

} // namespace netwright

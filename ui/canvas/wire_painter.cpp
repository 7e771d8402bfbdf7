#include "core/layout/metrics.h"
#include "ui/canvas/geometry.h"
#include "ui/canvas/scene_painter.h"

#include <QPainterPath>

#include <ranges>

namespace netwright {
namespace {

constexpr double arrowLength = 7;
constexpr std::size_t mostTagWires = 400;

/// Why a wire stands out on its way to one reader.
enum class Emphasis { None, Live, Inside, Entering, Leaving, Faulty, Chosen };

class WirePainter {
public:
    explicit WirePainter(const Painting& painting)
        : m_painting(painting), m_painter(painting.painter), m_theme(painting.theme) {}

    void paint() {
        const Scene& scene = m_painting.scene;
        std::vector<int> visible = scene.wiresIn(m_painting.area.grown(24));
        for (const int wire : visible)
            paintPlain(scene.wires()[wire]);
        // A tag's wires are drawn on demand, and may cross the view from far outside it.
        for (const ValueId value : {m_painting.overlay.hoveredValue, m_painting.overlay.selectedValue})
            if (const int wire = scene.wireOf(value); wire >= 0 && !std::ranges::contains(visible, wire))
                visible.push_back(wire);
        for (const int wire : visible)
            paintEmphasis(scene.wires()[wire]);
    }

private:
    void append(QPainterPath& path, const Curve& curve) const {
        const Rect near = m_painting.area.grown(40);
        if (!near.touches(hullOf(curve)))
            return;
        if (isStraight(curve)) {
            // A lane may be a million pixels long, which is slow to stroke and too many dashes to count.
            const auto clamped = [&](Point point) {
                return QPointF(std::clamp(point.x, near.x, near.right()), std::clamp(point.y, near.y, near.bottom()));
            };
            startAt(path, clamped(curve[0]));
            return path.lineTo(clamped(curve[3]));
        }
        startAt(path, toQt(curve[0]));
        path.cubicTo(toQt(curve[1]), toQt(curve[2]), toQt(curve[3]));
    }

    static void startAt(QPainterPath& path, QPointF point) {
        if (path.elementCount() == 0 || path.currentPosition() != point)
            path.moveTo(point);
    }

    /// At a reader, the line stops short of the box, where the arrowhead begins.
    void appendCurvesTo(QPainterPath& path, const Wire& wire, int knot, bool arrives) const {
        for (const Curve& curve : wire.curvesTo(knot, arrives && m_painting.showsText() ? arrowLength - 1 : 0))
            append(path, curve);
    }

    void arrowAt(Point tip, Point direction, const QColor& colour, double halfWidth) const {
        if (!m_painting.showsText() || !m_painting.area.touches(Rect::around(tip, arrowLength)))
            return;
        const Point base = tip + direction * -arrowLength;
        const Point across{direction.y * halfWidth, -direction.x * halfWidth};
        const std::array corners{toQt(tip), toQt(base + across), toQt(base + across * -1)};
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(colour);
        m_painter.drawConvexPolygon(corners.data(), corners.size());
    }

    void stroke(const QPainterPath& path, const QColor& colour, double width,
                Qt::PenStyle style = Qt::SolidLine) const {
        // Lines of one pixel or less take Qt's fast way.
        if (!path.isEmpty())
            m_painter.strokePath(
                path, QPen(colour, width * m_painting.zoom <= 1.25 ? 0 : width, style, Qt::FlatCap, Qt::RoundJoin));
    }

    void paintPlain(const Wire& wire) const {
        QPainterPath solid;
        QPainterPath dashed;
        std::vector<const Wire::Reader*> arrivals(wire.knots.size());
        for (const Wire::Reader& reader : wire.readers)
            if (!reader.tagged) {
                arrivals[reader.knot] = &reader;
                arrowAt(wire.knots[reader.knot].at, wire.directionAt(reader.knot), m_theme.wire,
                        wire.bundled.empty() ? 3.4 : 5);
            }
        for (int knot = 1; knot < std::ssize(wire.knots); ++knot)
            appendCurvesTo(arrivals[knot] && arrivals[knot]->captured ? dashed : solid, wire, knot,
                           arrivals[knot] != nullptr);
        const QColor colour =
            withAlpha(m_theme.wire, static_cast<int>(std::clamp(m_painting.zoom * 500 + 70, 0.0, 255.0)));
        stroke(solid, colour, wire.bundled.empty() ? 1.2 : 3);
        stroke(dashed, colour, 1.2, Qt::DashLine);
    }

    /// What lies in a selected node's bodies is inside the selection too.
    bool isSelected(int index) const {
        const Box& box = m_painting.scene.boxes()[index];
        return !m_painting.overlay.selected.empty() &&
               (m_painting.marksOf(index).selected || (box.frame >= 0 && !isGroupPort(box) && isSelected(box.frame)));
    }

    /// A port of the whole graph that is merely drawn inside a group.
    bool isGroupPort(const Box& box) const {
        return box.isPort() && !m_painting.scene.boxes()[box.frame].members.empty();
    }

    Emphasis emphasisOf(const Wire& wire, const Wire::Reader& reader) const {
        const Overlay& overlay = m_painting.overlay;
        if (wire.carries(overlay.selectedValue) || wire.carries(overlay.hoveredValue))
            return Emphasis::Chosen;
        if (reader.tagged)
            return Emphasis::None;
        const auto boxes = m_painting.scene.boxes();
        const auto isDamaged = [&](ValueId value) { return overlay.damaged.contains(value); };
        if (isDamaged(wire.value) || std::ranges::any_of(wire.bundled, isDamaged) ||
            (overlay.onCycle.contains(boxes[wire.source].node) && overlay.onCycle.contains(boxes[reader.box].node)))
            return Emphasis::Faulty;
        if (isSelected(wire.source))
            return isSelected(reader.box) ? Emphasis::Inside : Emphasis::Leaving;
        if (isSelected(reader.box))
            return Emphasis::Entering;
        return overlay.moment && overlay.moment.isLive(wire.value) ? Emphasis::Live : Emphasis::None;
    }

    QColor colourOf(Emphasis emphasis) const {
        switch (emphasis) {
        case Emphasis::Entering: return m_theme.entering;
        case Emphasis::Live:
        case Emphasis::Leaving: return m_theme.leaving;
        case Emphasis::Faulty: return m_theme.danger;
        case Emphasis::None: return m_theme.muted;
        default: return m_theme.accent;
        }
    }

    void paintEmphasis(const Wire& wire) const {
        std::map<Emphasis, std::vector<std::size_t>> readers;
        for (std::size_t reader = 0; reader < wire.readers.size(); ++reader)
            if (const Emphasis emphasis = emphasisOf(wire, wire.readers[reader]); emphasis != Emphasis::None)
                readers[emphasis].push_back(reader);
        for (const auto& [emphasis, some] : readers) {
            QPainterPath path;
            QPainterPath tags;
            std::vector<bool> drawn(wire.knots.size());
            for (const std::size_t index : some) {
                const Wire::Reader& reader = wire.readers[index];
                if (reader.tagged && some.size() <= mostTagWires)
                    appendTag(tags, wire, reader);
                std::vector<int> way;
                for (int knot = reader.knot; knot > 0 && !drawn[knot]; knot = wire.knots[knot].previous) {
                    drawn[knot] = true;
                    way.push_back(knot);
                }
                for (const int knot : std::views::reverse(way))
                    appendCurvesTo(path, wire, knot, knot == reader.knot);
            }
            // Colour is not the only signal: what leaves is dashed, and both sides are named.
            if (emphasis == Emphasis::Leaving)
                stroke(path, m_theme.canvas, 2.4);
            stroke(path, colourOf(emphasis), emphasis == Emphasis::Inside ? 1.6 : 2.4,
                   emphasis == Emphasis::Leaving ? Qt::DashLine : Qt::SolidLine);
            stroke(tags, m_theme.tag, 1);
            for (const std::size_t reader : some)
                arrowAt(endOf(wire, wire.readers[reader]), wire.directionAt(std::max(wire.readers[reader].knot, 0)),
                        wire.readers[reader].tagged ? m_theme.tag : colourOf(emphasis), 4.4);
        }

        const Emphasis strongest = readers.empty() ? Emphasis::None : readers.rbegin()->first;
        const QRectF label = toQt(wire.labelRect());
        if (!m_painting.showsText() || !m_painting.area.grown(40).touches(wire.labelRect()))
            return;
        m_painting.write(label.adjusted(0, 0, 8, 0), Qt::AlignLeft, wire.label, colourOf(strongest),
                         metrics::smallFont);
        if (strongest == Emphasis::Entering || strongest == Emphasis::Leaving)
            m_painting.write(
                wire.leftToRight ? label.translated(0, metrics::labelHeight).adjusted(0, 0, 30, 0)
                                 : QRectF(label.left() - 2 * metrics::labelGap - 30, label.top(), 30, label.height()),
                wire.leftToRight ? Qt::AlignLeft : Qt::AlignRight, strongest == Emphasis::Entering ? "in" : "out",
                colourOf(strongest), metrics::smallFont, true);
    }

    Point endOf(const Wire& wire, const Wire::Reader& reader) const {
        const Rect box = m_painting.scene.boxes()[reader.box].rect.turned(wire.leftToRight);
        return reader.tagged ? Point{box.x + 12, box.y}.turned(wire.leftToRight) : wire.knots[reader.knot].at;
    }

    /// It swings out to the side, so that it does not hide behind the boxes in between.
    void appendTag(QPainterPath& path, const Wire& wire, const Wire::Reader& reader) const {
        const Point start = wire.knots.front().at.turned(wire.leftToRight);
        const Point end = endOf(wire, reader).turned(wire.leftToRight);
        const Point out{std::min(start.x, end.x) - 90, start.y + 70};
        const Point in{out.x, std::max(out.y, end.y - 50)};
        for (Curve curve : {descent(start, out), descent(out, in), descent(in, end)}) {
            for (Point& point : curve)
                point = point.turned(wire.leftToRight);
            append(path, curve);
        }
    }

    const Painting& m_painting;
    QPainter& m_painter;
    const Theme& m_theme;
};

} // namespace

void paintWires(const Painting& painting) {
    WirePainter(painting).paint();
}

} // namespace netwright

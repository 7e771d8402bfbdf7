#include "core/layout/metrics.h"
#include "ui/canvas/geometry.h"
#include "ui/canvas/scene_painter.h"

#include <QPainterPath>

#include <ranges>

namespace netwright {
namespace {

constexpr double arrowLength = 7;

/// Why a wire stands out on its way to one reader.
enum class Emphasis { None, Inside, Entering, Leaving, Cycle, Chosen };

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
        const auto [top, bottom] = std::ranges::minmax(curve | std::views::transform(&Point::y));
        const Rect near = m_painting.area.grown(40);
        if (bottom < near.y || top > near.bottom())
            return;
        if (curve[0].x == curve[3].x && curve[0].x == curve[1].x) {
            // A lane may be a million pixels long, which is slow to stroke and too many dashes to count.
            const auto clamped = [&](Point point) {
                return QPointF(point.x, std::clamp(point.y, near.y, near.bottom()));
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

    void appendTrunk(QPainterPath& path, const Wire& wire, double downTo) const {
        const std::vector<Point>& trunk = wire.route.trunk;
        for (std::size_t i = 1; i < trunk.size() && trunk[i - 1].y < downTo; ++i)
            append(path, descent(trunk[i - 1], {trunk[i].x, std::min(trunk[i].y, downTo)}));
    }

    /// The line stops short of the box, where the arrowhead begins.
    void appendBranch(QPainterPath& path, const Wire& wire, std::size_t reader) const {
        std::vector<Curve> curves = wire.curvesOf(reader);
        if (m_painting.showsText() && curves.size() == 1)
            curves.back() = descent(curves.back().front(), curves.back().back() + Point{0, 1 - arrowLength});
        for (const Curve& curve : curves)
            append(path, curve);
    }

    void arrowAt(Point tip, const QColor& colour, double halfWidth) const {
        if (!m_painting.showsText() || !m_painting.area.touches(Rect::around(tip, arrowLength)))
            return;
        const std::array corners{toQt(tip), toQt(tip + Point{-halfWidth, -arrowLength}),
                                 toQt(tip + Point{halfWidth, -arrowLength})};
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
        appendTrunk(solid, wire, HUGE_VAL);
        for (std::size_t reader = 0; reader < wire.readers.size(); ++reader)
            if (!wire.readers[reader].tagged) {
                appendBranch(wire.readers[reader].captured ? dashed : solid, wire, reader);
                arrowAt(wire.route.branches[reader].end, m_theme.wire, 3.4);
            }
        const QColor colour =
            withAlpha(m_theme.wire, static_cast<int>(std::clamp(m_painting.zoom * 500 + 70, 0.0, 255.0)));
        stroke(solid, colour, 1.2);
        stroke(dashed, colour, 1.2, Qt::DashLine);
    }

    Emphasis emphasisOf(const Wire& wire, const Wire::Reader& reader) const {
        const Overlay& overlay = m_painting.overlay;
        if (wire.value == overlay.selectedValue || wire.value == overlay.hoveredValue)
            return Emphasis::Chosen;
        if (reader.tagged)
            return Emphasis::None;
        const auto boxes = m_painting.scene.boxes();
        if (overlay.onCycle.contains(boxes[wire.source].node) && overlay.onCycle.contains(boxes[reader.box].node))
            return Emphasis::Cycle;
        if (m_painting.isSelected(wire.source))
            return m_painting.isSelected(reader.box) ? Emphasis::Inside : Emphasis::Leaving;
        return m_painting.isSelected(reader.box) ? Emphasis::Entering : Emphasis::None;
    }

    QColor colourOf(Emphasis emphasis) const {
        switch (emphasis) {
        case Emphasis::Entering: return m_theme.entering;
        case Emphasis::Leaving: return m_theme.leaving;
        case Emphasis::Cycle: return m_theme.danger;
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
            double lowest = 0;
            for (const std::size_t reader : some) {
                lowest = std::max(lowest, wire.route.branches[reader].start.y);
                if (!wire.readers[reader].tagged)
                    appendBranch(path, wire, reader);
                else if (some.size() <= 400)
                    appendTag(tags, wire.route.branches[reader]);
            }
            appendTrunk(path, wire, lowest);
            // Colour is not the only signal: what leaves is dashed, and both sides are named.
            if (emphasis == Emphasis::Leaving)
                stroke(path, m_theme.canvas, 2.4);
            stroke(path, colourOf(emphasis), emphasis == Emphasis::Inside ? 1.6 : 2.4,
                   emphasis == Emphasis::Leaving ? Qt::DashLine : Qt::SolidLine);
            stroke(tags, withAlpha(m_theme.tag, 130), 1);
            for (const std::size_t reader : some)
                arrowAt(wire.route.branches[reader].end, wire.readers[reader].tagged ? m_theme.tag : colourOf(emphasis),
                        4.4);
        }

        const Emphasis strongest = readers.empty() ? Emphasis::None : readers.rbegin()->first;
        const QRectF label = toQt(wire.labelRect());
        if (!m_painting.showsText() || !m_painting.area.grown(40).touches(wire.labelRect()))
            return;
        m_painting.write(label.adjusted(0, 0, 8, 0), Qt::AlignLeft, wire.label, colourOf(strongest),
                         metrics::smallFont);
        if (strongest == Emphasis::Entering || strongest == Emphasis::Leaving)
            m_painting.write({label.left() - 2 * metrics::labelGap - 30, label.top(), 30, label.height()},
                             Qt::AlignRight, strongest == Emphasis::Entering ? "in" : "out", colourOf(strongest),
                             metrics::smallFont, true);
    }

    /// It swings out to the left, so that it does not hide behind the boxes in between.
    void appendTag(QPainterPath& path, const Route::Branch& branch) const {
        const double swing = -std::min(260.0, 60 + std::abs(branch.end.y - branch.start.y) / 10);
        const Point out{std::min(branch.start.x, branch.end.x) + swing, branch.start.y + 70};
        const Point in{out.x, std::max(out.y, branch.end.y - 70)};
        for (const Curve& curve : {descent(branch.start, out), descent(out, in), descent(in, branch.end)})
            append(path, curve);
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

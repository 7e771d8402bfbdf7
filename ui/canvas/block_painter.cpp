#include "core/layout/metrics.h"
#include "ui/canvas/geometry.h"
#include "ui/canvas/scene_painter.h"

namespace netwright {
namespace {

using namespace metrics;

constexpr double blockRadius = 8;

/// A line for each, over a bar of that length.
void paintShares(const Painting& painting, const QRectF& block, const Share& share, const QColor& colour) {
    QRectF line(block.right() - sharesWidth + 4, block.top() + 7, sharesWidth - 11, 14);
    for (const auto& [part, word] : {std::pair(share.parameters, " params"), std::pair(share.operations, " ops")}) {
        if (part > 0) {
            painting.rounded(line, 3, withAlpha(colour, 26));
            painting.rounded({line.topLeft(), QSizeF(line.width() * part, line.height())}, 3, withAlpha(colour, 95));
            painting.write(line.adjusted(-4, 0, -3, 0), Qt::AlignRight, describeShare(part) + word, painting.theme.text,
                           smallFont - 1);
        }
        line.translate(0, 16);
    }
}

} // namespace

void paintBlock(const Painting& painting, const Box& box, const BlockLook& look) {
    const Theme& theme = painting.theme;
    const QRectF rect = toQt(box.rect);
    const QColor fill = blend(theme.box, look.colour, theme.isDark ? 0.24 : 0.15);
    const QPen edge(blend(theme.box, look.colour, 0.85), 1.2);
    // A run is a stack of cards.
    for (int behind = box.run ? std::min(box.run->count - 1, 2) : 0; behind > 0; --behind)
        painting.rounded(rect.translated(4 * behind, 3 * behind), blockRadius, fill,
                         QPen(withAlpha(edge.color(), 150), 1));
    painting.rounded(rect, blockRadius, fill, edge);
    paintToggle(painting, box, edge.color());

    QRectF header = toQt(box.headerRect()).adjusted(textPadding + toggleWidth, 1, -textPadding, 1);
    painting.write(header, Qt::AlignLeft, box.title, theme.text, blockFont, true);
    if (!look.figure.empty()) {
        painting.write(header, Qt::AlignRight, look.figure, theme.text, captionFont);
    } else if (const auto& shares = painting.overlay.shares; shares && shares->contains(box.key) && box.showsShares()) {
        paintShares(painting, rect, shares->at(box.key), look.colour);
    }
    header.setLeft(header.left() + textWidth(box.title, blockFont, true) + 6);
    if (box.showsShares() || look.figure.empty())
        painting.write(header.translated(0, 1), Qt::AlignLeft, box.detail, theme.muted, smallFont);
}

void paintToggle(const Painting& painting, const Box& box, const QColor& colour) {
    const QPointF centre(box.rect.x + textPadding + 4, box.rect.y + headerHeight / 2 + (box.showsShares() ? 1 : 0));
    const bool open = box.kind == Box::Kind::Frame;
    const auto corner = [&](double along, double across) { return centre + toQt(Point{across, along}.turned(!open)); };
    const std::array arrow{corner(-2.5, -4), corner(-2.5, 4), corner(3, 0)};
    painting.painter.setPen(Qt::NoPen);
    painting.painter.setBrush(colour);
    painting.painter.drawConvexPolygon(arrow.data(), arrow.size());
}

} // namespace netwright

// Marks how far the timeline has come: on each node its state, and on each closed group a bar.

#include "core/base/text.h"
#include "core/layout/metrics.h"
#include "ui/canvas/geometry.h"
#include "ui/canvas/scene_painter.h"

namespace netwright {
namespace {

using State = Walkthrough::State;

void ring(const Painting& painting, const QRectF& rect, const QColor& colour, double width, Qt::PenStyle style) {
    const double pixel = std::max(1.0, 1 / painting.zoom);
    painting.painter.setPen(QPen(colour, width * pixel, style));
    painting.painter.setBrush(Qt::NoBrush);
    painting.painter.drawRoundedRect(rect.adjusted(-4 * pixel, -4 * pixel, 4 * pixel, 4 * pixel), 9, 9);
}

/// On the box's right corner, over any wire that passes there.
void label(const Painting& painting, const QRectF& rect, const std::string& words, const QColor& colour) {
    if (!painting.showsText())
        return;
    const double width = metrics::textWidth(words, metrics::titleFont, true) + 10;
    const QRectF pill(rect.right() - 30, rect.top() - 14, width, 17);
    painting.painter.setPen(QPen(colour, 1));
    painting.painter.setBrush(painting.theme.canvas);
    painting.painter.drawRoundedRect(pill, 8, 8);
    painting.write(pill, Qt::AlignHCenter, words, colour, metrics::titleFont, true);
}

QColor colourOf(const Badge& badge, const Theme& theme) {
    return badge.state == State::Running ? theme.accent : badge.state == State::Ready ? theme.entering : theme.muted;
}

void outlineNode(const Painting& painting, const Box& box, const Badge& badge) {
    if (badge.state == State::Running)
        ring(painting, toQt(box.rect), colourOf(badge, painting.theme), 3, Qt::SolidLine);
    else if (badge.state == State::Ready && painting.showsWires())
        ring(painting, toQt(box.rect), colourOf(badge, painting.theme), 1.6, Qt::DashLine);
}

void paintGroup(const Painting& painting, const Box& box) {
    const Moment& moment = painting.overlay.moment;
    const int done =
        static_cast<int>(std::ranges::count_if(box.members, [&](NodeId node) { return moment.hasPassed(node); }));
    const QRectF rect = toQt(box.rect);
    const bool running = &box - painting.scene.boxes().data() == painting.scene.boxOf(moment.focus());
    if (running)
        ring(painting, rect, painting.theme.accent, 3, Qt::SolidLine);
    const QRectF bar(rect.left() + 8, rect.bottom() - 4, rect.width() - 16, 3);
    painting.painter.fillRect(
        QRectF(bar.topLeft(), QSizeF(bar.width() * done / static_cast<double>(box.members.size()), bar.height())),
        painting.theme.accent);
    if (done > 0 || running)
        label(painting, rect, done == std::ssize(box.members) ? "✓" : text("{} of {}", done, box.members.size()),
              painting.theme.accent);
}

} // namespace

void paintProgress(const Painting& painting) {
    const Moment& moment = painting.overlay.moment;
    const NodeId focus = moment.focus();
    std::vector<std::pair<const Box*, Badge>> badges;
    for (const int index : painting.scene.boxesIn(painting.area.grown(90))) {
        const Box& box = painting.scene.boxes()[index];
        if (box.kind == Box::Kind::Group && !box.members.empty())
            paintGroup(painting, box);
        else if (const auto badge =
                     box.node && (painting.showsWires() || box.node == focus) ? moment.badgeOf(box.node) : std::nullopt)
            badges.emplace_back(&box, *badge);
    }
    // A label reaches over the next box, whose outline must not cross it.
    for (const auto& [box, badge] : badges)
        outlineNode(painting, *box, badge);
    for (const auto& [box, badge] : badges)
        if (!badge.label.empty())
            label(painting, toQt(box->rect), badge.label, colourOf(badge, painting.theme));
}

} // namespace netwright

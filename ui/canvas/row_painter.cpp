#include "core/layout/metrics.h"
#include "ui/canvas/geometry.h"
#include "ui/canvas/scene_painter.h"

namespace netwright {

void paintRow(const Painting& painting, const Box& box, std::size_t index) {
    using namespace metrics;
    const Theme& theme = painting.theme;
    const Row& row = box.rows[index];
    const QRectF rect = toQt(box.rowRect(index));
    const QRectF inside = rect.adjusted(textPadding, 0, -textPadding, 0);
    const bool chosen =
        row.value && (row.value == painting.overlay.selectedValue || row.value == painting.overlay.hoveredValue);
    if (row.kind == Row::Kind::Previous || row.kind == Row::Kind::Next) {
        const bool leadsOn =
            box.run && (row.kind == Row::Kind::Next ? box.run->first + 1 < box.run->total : box.run->first > 0);
        painting.rounded(rect, 5, theme.box, theme.boxBorder);
        painting.write(rect.translated(0, -1), Qt::AlignHCenter, row.label, leadsOn ? theme.accent : theme.disabled,
                       blockFont + 2, true);
    } else if (box.kind == Box::Kind::Frame) {
        painting.write(rect, Qt::AlignHCenter, row.label, theme.text, captionFont);
    } else if (row.kind == Row::Kind::Tag) {
        const QRectF pill(inside.left() - 2, rect.top() + 1.5,
                          std::min(textWidth(row.label, smallFont) + 14, inside.width() + 6), rect.height() - 3);
        painting.rounded(pill, pill.height() / 2, withAlpha(theme.tag, chosen ? 90 : 30), withAlpha(theme.tag, 170));
        painting.write(pill, Qt::AlignHCenter, row.label, theme.tag, smallFont);
    } else if (row.kind == Row::Kind::Pinned) {
        painting.rounded(inside.adjusted(-4, 1, 4, -1), 2, theme.note);
        painting.write(inside, Qt::AlignLeft, row.label, theme.text, smallFont);
    } else if (box.block && row.kind == Row::Kind::Note) {
        painting.write(inside, Qt::AlignLeft, row.label, blend(theme.muted, theme.text, 0.5), captionFont);
    } else {
        if (chosen)
            painting.rounded(rect.adjusted(3, 0, -3, 0), 3, theme.accentSoft);
        const bool opens = row.kind == Row::Kind::Graph;
        painting.write(inside, Qt::AlignLeft, row.label, opens ? theme.text : theme.muted, smallFont);
        painting.write(inside, Qt::AlignRight, row.detail, opens ? theme.accent : theme.text, smallFont);
    }
}

} // namespace netwright

#include "ui/canvas/scene_painter.h"

#include "ui/text.h"

#include <QGuiApplication>

namespace netwright {

void Painting::write(const QRectF& rect, Qt::Alignment alignment, std::string_view line, const QColor& colour,
                     int pixels, bool bold) const {
    if (line.empty())
        return;
    if (QFont font = painter.font(); font.pixelSize() != pixels || font.bold() != bold) {
        font.setPixelSize(pixels);
        font.setBold(bold);
        painter.setFont(font);
    }
    const QFontMetricsF metrics(painter.font());
    QString shown = toLine(line);
    double width = metrics.horizontalAdvance(shown);
    if (width > rect.width() + 1) {
        shown = metrics.elidedText(shown, Qt::ElideMiddle, rect.width());
        width = metrics.horizontalAdvance(shown);
    }
    const double share = alignment == Qt::AlignLeft ? 0 : alignment == Qt::AlignRight ? 1 : 0.5;
    painter.setPen(colour);
    painter.drawText(QPointF(rect.left() + share * (rect.width() - width), rect.center().y() + metrics.capHeight() / 2),
                     shown);
}

void Painting::rounded(const QRectF& rect, double radius, const QBrush& fill, const QPen& pen) const {
    painter.setPen(pen);
    painter.setBrush(fill);
    painter.drawRoundedRect(rect, radius, radius);
}

Marks Painting::marksOf(int box) const {
    const Box& found = scene.boxes()[box];
    if (found.node)
        return overlay.marksOf(found.node);
    const auto group = overlay.groups.find(box);
    return group != overlay.groups.end()
               ? group->second
               : Marks{.selected = found.value && found.ports.empty() && found.value == overlay.selectedValue};
}

void paintScene(const Painting& painting) {
    // Unhinted text keeps its width at every zoom.
    QFont font = QGuiApplication::font();
    font.setHintingPreference(QFont::PreferNoHinting);
    painting.painter.save();
    painting.painter.setFont(font);
    painting.painter.setRenderHint(QPainter::Antialiasing, painting.showsWires());
    paintFrames(painting);
    if (painting.showsWires())
        paintWires(painting);
    paintBoxes(painting);
    if (painting.overlay.moment)
        paintProgress(painting);
    painting.painter.restore();
}

} // namespace netwright

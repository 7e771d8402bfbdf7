#pragma once

#include "core/layout/scene.h"
#include "ui/canvas/overlay.h"
#include "ui/theme.h"

#include <QPainter>

namespace netwright {

/// One painting of a scene, for the screen or a file. The painter is already in scene coordinates.
struct Painting {
    QPainter& painter;
    const Scene& scene;
    const Overlay& overlay;
    const Theme& theme;
    /// What is outside it is skipped.
    Rect area;
    /// Device pixels for one of the scene. Far out, text is dropped, then wires.
    double zoom = 1;

    bool showsText() const { return zoom >= 0.36; }
    bool showsWires() const { return zoom >= 0.05; }
    Marks marksOf(int box) const;

    void rounded(const QRectF& rect, double radius, const QBrush& fill, const QPen& pen = Qt::NoPen) const;
    /// One line, shortened if it does not fit.
    void write(const QRectF& rect, Qt::Alignment alignment, std::string_view line, const QColor& colour, int pixels,
               bool bold = false) const;
};

/// The colour of the ring around a box, if it has one.
std::optional<QColor> ringOf(const Marks& marks, const Theme& theme);

void paintScene(const Painting& painting);

void paintFrames(const Painting& painting);
void paintWires(const Painting& painting);
void paintBoxes(const Painting& painting);

/// How a closed block is painted.
struct BlockLook {
    QColor colour;
    /// In place of its shares, such as its steps in an order.
    std::string figure;
};
void paintBlock(const Painting& painting, const Box& box, const BlockLook& look);
/// The arrow of a box that opens and closes, at the left of its header.
void paintToggle(const Painting& painting, const Box& box, const QColor& colour);
void paintRow(const Painting& painting, const Box& box, std::size_t index);

void paintProgress(const Painting& painting);

} // namespace netwright

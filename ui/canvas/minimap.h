#pragma once

#include "ui/canvas/canvas.h"

namespace netwright {

/// A strip along the canvas's edge with the whole drawing squeezed into it, the marks on it and the part in view.
/// Clicking or dragging in it goes there. It hides while all is in view.
class Minimap : public QWidget {
    Q_OBJECT

public:
    explicit Minimap(Canvas& canvas);

    bool isWanted() const { return m_wanted; }
    void setWanted(bool wanted);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    void place();
    /// From the scene to this widget. The two axes have different scales.
    QTransform squeeze() const;
    void redraw();

    Canvas& m_canvas;
    bool m_wanted = true;
    /// Null when it is out of date.
    QPixmap m_picture;
    bool m_pictureIsDark = false;
};

} // namespace netwright

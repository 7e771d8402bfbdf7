#pragma once

#include "core/analysis/overview/block.h"
#include "core/graph/dialect.h"

#include <QColor>

namespace netwright {

struct Theme {
    bool isDark = false;
    QColor window;
    QColor panel;
    QColor canvas;
    QColor border;
    QColor hover;
    QColor text;
    QColor muted;
    QColor disabled;
    QColor accent;
    QColor accentSoft;
    QColor wire;
    QColor box;
    QColor boxBorder;
    QColor port;
    QColor group;
    QColor entering;
    QColor leaving;
    QColor tag;
    QColor danger;
    QColor note;

    QColor colourOf(OperatorKind kind) const;
    QColor colourOf(Contents contents) const;
    /// One of markColours, by its position there.
    static QColor markColour(int index);

    static const Theme& light();
    static const Theme& dark();

    /// The one that the application was last given.
    static const Theme& current();
    /// Restyles the whole application.
    void apply() const;
};

/// `share` of the way from one colour to the other.
inline QColor blend(const QColor& from, const QColor& to, double share) {
    const auto mix = [share](int a, int b) { return static_cast<int>(a + (b - a) * share); };
    return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

inline QColor withAlpha(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

} // namespace netwright

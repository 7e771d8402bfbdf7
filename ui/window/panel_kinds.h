#pragma once

#include "ui/panels/panel.h"
#include "ui/window/commands.h"

namespace netwright {

/// The one declaration of a panel, from which its dock and its entries in the View menu come.
struct PanelKind {
    PanelId id;
    /// Stored settings know the dock by this too.
    QString title;
    /// Where it starts, as a tab behind the first panel there.
    Qt::DockWidgetArea area;
    Panel* (*make)(Commands& commands);
};

std::span<const PanelKind> panelKinds();

} // namespace netwright

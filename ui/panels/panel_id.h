#pragma once

namespace netwright {

/// Each has a row in ui/window/panel_kinds.cpp.
enum class PanelId { Outline, Order, History, Problems, Inspector, Values, Operators, Costs, Code, Timeline };

} // namespace netwright

#pragma once

#include "ui/window/main_window.h"

namespace netwright {

/// Shows the main window with some files open. The last, which ends up in front, is read while the window is built.
std::unique_ptr<MainWindow> launchWindow(std::span<const std::string> files);

} // namespace netwright

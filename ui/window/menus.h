#pragma once

#include "ui/window/commands.h"
#include "ui/window/search_box.h"

#include <QMainWindow>

namespace netwright {

/// Fills the window's menu bar. Each menu's object name is its title, such as "Prune".
void buildMenus(QMainWindow& window, Commands& commands, Workspace& workspace, SearchBox& search);

/// Adds the catalogue's entries for one menu, each of which opens its dialog.
void addEditEntries(QMenu* menu, Commands& commands, Workspace& workspace);

/// The id of an entry's action: "prune", or "prune 2" for an edit's second entry.
QString actionIdOf(const std::string& edit, std::size_t entry);

void buildFileMenu(QMenu* menu, QMainWindow& window, Commands& commands, Workspace& workspace);
void buildHelpMenu(QMenu* menu, QMainWindow& window, Commands& commands);
void buildSelectMenu(QMenu* menu, Commands& commands);
void buildRunMenu(QMenu* menu, Commands& commands, Workspace& workspace);
void buildDeployMenu(QMenu* menu, Commands& commands, Workspace& workspace);
void buildMarksMenu(QMenu* menu, Commands& commands, Workspace& workspace);
void addExportEntries(QMenu* menu, Commands& commands, Workspace& workspace);
/// Writing, handing out and marking.
void addTeachingEntries(QMenu* menu, Commands& commands);
void buildViewMenu(QMenu* menu, Commands& commands, Workspace& workspace);

/// Applies the theme that the settings name.
void applyChosenTheme();

/// Shows a dialog that previews on the canvas, and closes any other that does.
void showBesideCanvas(QDialog& dialog, Workspace& workspace);
/// Opens the form of a step's edit, filled in with its arguments.
void openForm(Workspace& workspace, Page& page, const Step& preset);
void addRecipeEntries(QMenu* menu, Commands& commands);
void addClipboardEntries(QMenu* menu, Commands& commands);

} // namespace netwright

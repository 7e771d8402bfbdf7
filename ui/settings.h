#pragma once

#include <QStringList>

/// What is remembered between runs.
namespace netwright::settings {

/// Newest first.
QStringList recentFiles();
void addRecentFile(const QString& path);
void forgetRecentFiles();
QString lastFolder();
/// Beside the program.
QString examplesFolder();
QString manualFolder();
/// Where the journals of unsaved edits lie.
QString recoveryFolder();
/// Where the marks lie that are not kept beside their models.
QString marksFolder();

/// "system", "light" or "dark".
QString theme();
void setTheme(const QString& theme);

/// The window's size and place, and those of its docks.
QByteArray windowGeometry();
QByteArray windowState();
void setWindow(const QByteArray& geometry, const QByteArray& state);

} // namespace netwright::settings

#include "ui/settings.h"

#include <QCoreApplication>
#include <QDir>
#include <QFileInfo>
#include <QSettings>
#include <QStandardPaths>

namespace netwright::settings {
namespace {

constexpr int mostRecentFiles = 10;

QSettings store() {
    return {QSettings::IniFormat, QSettings::UserScope, "netwright", "netwright"};
}

} // namespace

QStringList recentFiles() {
    return store().value("recentFiles").toStringList();
}

void addRecentFile(const QString& path) {
    QStringList files = recentFiles();
    files.removeAll(path);
    files.prepend(path);
    store().setValue("recentFiles", files.mid(0, mostRecentFiles));
}

void forgetRecentFiles() {
    store().remove("recentFiles");
}

QString lastFolder() {
    const QStringList files = recentFiles();
    return files.isEmpty() ? QDir::currentPath() : QFileInfo(files.front()).absolutePath();
}

QString examplesFolder() {
    return QDir::cleanPath(QCoreApplication::applicationDirPath() + "/../share/netwright/examples");
}

QString manualFolder() {
    return QDir::cleanPath(examplesFolder() + "/../docs");
}

QString recoveryFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericStateLocation) + "/netwright/recovery";
}

QString marksFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/netwright/marks";
}

QString theme() {
    return store().value("theme", "system").toString();
}

void setTheme(const QString& theme) {
    store().setValue("theme", theme);
}

QByteArray windowGeometry() {
    return store().value("window/geometry").toByteArray();
}

QByteArray windowState() {
    return store().value("window/state").toByteArray();
}

void setWindow(const QByteArray& geometry, const QByteArray& state) {
    store().setValue("window/geometry", geometry);
    store().setValue("window/state", state);
}

} // namespace netwright::settings

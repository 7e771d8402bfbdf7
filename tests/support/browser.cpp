#include "tests/support/browser.h"

#include "ui/text.h"

#include <QProcess>
#include <QRegularExpression>
#include <QStandardPaths>
#include <QUrl>

#include <unistd.h>

namespace netwright::test {
namespace {

QString outputOf(const QString& program, const QStringList& arguments) {
    QProcess process;
    process.start(program, arguments);
    process.waitForFinished(120'000);
    return process.exitCode() == 0 ? process.readAllStandardOutput() : "Failed: " + process.readAllStandardError();
}

} // namespace

bool hasBrowser() {
    return !QStandardPaths::findExecutable("chromium").isEmpty();
}

QString netwrightSays(const QStringList& arguments) {
    return outputOf(QCoreApplication::applicationDirPath() + "/netwright", arguments);
}

QString afterClicks(const Folder& folder, const std::string& page, const std::string& script) {
    const Path file = folder.write("clicked.html", page + "<script>" + script + "</script>");
    QStringList flags{"--headless",
                      "--disable-gpu",
                      "--disable-quic",
                      "--no-first-run",
                      "--disable-background-networking",
                      "--disable-component-update",
                      "--disable-sync",
                      "--host-resolver-rules=MAP * ~NOTFOUND",
                      "--user-data-dir=" + fromPath(folder / "profile"),
                      "--dump-dom",
                      QUrl::fromLocalFile(fromPath(file)).toString()};
    // Chromium does not start as root otherwise.
    if (geteuid() == 0)
        flags.prepend("--no-sandbox");
    return outputOf("chromium", flags);
}

QString captured(const QString& content, const QString& pattern) {
    return QRegularExpression(pattern).match(content).captured(1);
}

} // namespace netwright::test

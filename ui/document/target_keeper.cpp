#include "ui/document/target_keeper.h"

#include "ui/document/document.h"
#include "ui/text.h"

#include <QFileInfo>

namespace netwright {

TargetKeeper::TargetKeeper(Document& document) : m_document(document) {
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, &TargetKeeper::followVersion);
}

QString TargetKeeper::name() const {
    return QFileInfo(m_path).fileName();
}

void TargetKeeper::choose(const QString& path) try {
    readTarget(toPath(path));
    forget();
    m_path = path;
    followVersion();
    m_document.messenger().showPanel(PanelId::Problems);
} catch (const Refusal& refusal) {
    m_document.messenger().reportFailure("The target was not chosen", toQt(refusal.what()));
}

void TargetKeeper::forget() {
    m_job.cancel();
    if (const QString old = std::exchange(m_path, {}); !old.isEmpty())
        m_watcher.removePath(old);
    adopt(std::nullopt);
}

const TargetKeeper::Fit* TargetKeeper::fit() const {
    return m_fit && m_serial == m_document.version()->analysis.serial ? &*m_fit : nullptr;
}

void TargetKeeper::followVersion() {
    if (m_path.isEmpty())
        return;
    // An editor that saves by renaming ends the watch.
    m_watcher.addPath(m_path);
    adopt(std::nullopt);
    m_job.start(
        [version = m_document.version(), path = toPath(m_path)](const std::stop_token&) {
            const Target target = readTarget(path);
            return Fit{target, findUnsupported(*version, target), describeMisfit(version->model, target)};
        },
        [this](const Fit& fit) { adopt(fit); },
        [this](const QString& message) { adopt(Fit{.misfit = message.toStdString()}); });
}

void TargetKeeper::adopt(std::optional<Fit> fit) {
    m_fit = std::move(fit);
    m_serial = m_document.version()->analysis.serial;
    Q_EMIT changed();
    m_document.viewState().refreshMarks();
}

} // namespace netwright

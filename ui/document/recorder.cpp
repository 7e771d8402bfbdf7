#include "ui/document/recorder.h"

#include "core/base/error.h"
#include "core/edits/journal.h"
#include "ui/settings.h"
#include "ui/text.h"

#include <QDir>
#include <QLockFile>
#include <QUuid>

#include <atomic>

namespace netwright {

/// A write that is under way shares it, so the folder is not removed from under one.
class JournalFolder {
public:
    explicit JournalFolder(const QString& path) : journal(toPath(path)), m_path(path), m_lock(path + "/lock") {
        // A lock is only stale once its process is gone, however old it is.
        m_lock.setStaleLockTime(0);
    }

    ~JournalFolder() {
        if (m_lock.isLocked() && (unwanted || !holdsJournal(journal.folder()))) {
            journal.clear();
            m_lock.unlock();
            QDir(m_path).removeRecursively();
        }
    }

    bool lock() { return m_lock.isLocked() || (QDir().mkpath(m_path) && m_lock.tryLock(0)); }

    Journal journal;
    std::atomic<bool> unwanted = false;

private:
    QString m_path;
    QLockFile m_lock;
};

Recorder::Recorder(Document& document) : m_document(document) {
    connect(&document, &Document::fileChanged, this, &Recorder::refresh);
}

void Recorder::takeOver(JournalFolderPtr folder) {
    if (m_folder)
        m_folder->unwanted = true;
    m_folder = std::move(folder);
    refresh();
}

void Recorder::refresh() {
    m_changedMeanwhile = m_job.isRunning();
    if (m_changedMeanwhile || (!m_folder && !m_document.isModified()))
        return;
    if (!m_folder)
        m_folder = std::make_shared<JournalFolder>(settings::recoveryFolder() + "/" +
                                                   QUuid::createUuid().toString(QUuid::Id128));
    const auto carryOn = [this] {
        if (m_changedMeanwhile)
            refresh();
    };
    m_job.start(
        [folder = m_folder, history = m_document.history(), modified = m_document.isModified(),
         label = JournalLabel{m_document.name().toStdString(), toPath(m_document.path())},
         home = settings::recoveryFolder()](const std::stop_token& stop) {
            if (!folder->lock())
                refuse("The folder '{}' cannot be written to.", home.toStdString());
            modified ? folder->journal.write(history, label, stop) : folder->journal.clear();
            return true;
        },
        [this, carryOn](bool) {
            m_hasComplained = false;
            carryOn();
        },
        [this, carryOn](const QString& message) {
            if (!std::exchange(m_hasComplained, true))
                Q_EMIT m_document.announced("These edits would not outlast a crash, so save soon. " + message);
            carryOn();
        });
}

void Recorder::forget() {
    disconnect(&m_document, nullptr, this, nullptr);
    m_job.cancel();
    if (m_folder)
        std::exchange(m_folder, nullptr)->unwanted = true;
}

void AbandonedJournal::discard() const {
    folder->unwanted = true;
}

std::vector<AbandonedJournal> findAbandonedJournals() {
    std::vector<AbandonedJournal> found;
    for (const QFileInfo& entry : QDir(settings::recoveryFolder()).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot)) {
        const auto folder = std::make_shared<JournalFolder>(entry.filePath());
        if (const Path path = toPath(entry.filePath()); folder->lock() && holdsJournal(path))
            found.push_back({folder, path, QFileInfo(fromPath(journalFileIn(path))).lastModified()});
    }
    std::ranges::sort(found, std::greater(), &AbandonedJournal::written);
    return found;
}

} // namespace netwright

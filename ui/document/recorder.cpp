#include "ui/document/recorder.h"

#include "core/base/error.h"
#include "core/recipes/journal.h"
#include "ui/settings.h"
#include "ui/text.h"

#include <QDir>
#include <QUuid>

#include <atomic>

namespace netwright {

/// A write that is under way shares it, so the folder is not removed from under one.
class JournalFolder {
public:
    explicit JournalFolder(const Path& path) : journal(path) {}

    ~JournalFolder() {
        if (m_lock.isHeld() && (unwanted || !holdsJournal(journal.folder()))) {
            journal.clear();
            std::error_code ignored;
            std::filesystem::remove_all(journal.folder(), ignored);
        }
    }

    bool lock() {
        if (m_lock.isHeld())
            return true;
        // It holds copies of models. Release 0.1 made these folders with the usual mode.
        const Path home = journal.folder().parent_path();
        std::error_code ignored;
        std::filesystem::create_directories(home, ignored);
        os::setMode(home, std::filesystem::perms::owner_all);
        os::createPrivateFolder(journal.folder());
        return m_lock.takeFile(journal.folder() / "lock");
    }

    Journal journal;
    std::atomic<bool> unwanted = false;

private:
    os::Lock m_lock;
};

Recorder::Recorder(Document& document) : m_document(document) {
    connect(&document, &Document::fileChanged, this, &Recorder::refresh);
    connect(&document.handWork(), &HandWorkKeeper::changed, this, &Recorder::refresh);
}

void Recorder::takeOver(JournalFolderPtr folder) {
    if (m_folder)
        m_folder->unwanted = true;
    m_folder = std::move(folder);
    refresh();
}

void Recorder::refresh() {
    m_changedMeanwhile = m_job.isRunning();
    if (m_changedMeanwhile || (!m_folder && !m_document.hasUnsavedWork()))
        return;
    if (!m_folder)
        m_folder = std::make_shared<JournalFolder>(
            toPath(settings::recoveryFolder() + "/" + QUuid::createUuid().toString(QUuid::Id128)));
    const auto carryOn = [this] {
        if (m_changedMeanwhile)
            refresh();
    };
    m_job.start(
        [folder = m_folder, history = m_document.history(), unsaved = m_document.hasUnsavedWork(),
         handWork = m_document.handWork().all(),
         label = JournalLabel{m_document.name().toStdString(), toPath(m_document.path())},
         home = settings::recoveryFolder()](const std::stop_token& stop) {
            if (!folder->lock())
                refuse("The folder '{}' cannot be written to.", home.toStdString());
            if (unsaved)
                return folder->journal.write(history, label, handWork, stop);
            folder->journal.clear();
            return true;
        },
        [this, carryOn](bool isComplete) {
            m_hasComplained = false;
            m_changedMeanwhile = m_changedMeanwhile || !isComplete;
            carryOn();
        },
        [this, carryOn](const QString& message) {
            if (!std::exchange(m_hasComplained, true))
                m_document.messenger().announce("These edits would not outlast a crash, so save soon. " + message);
            carryOn();
        });
}

void Recorder::forget() {
    m_document.disconnectFrom(this);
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
        const auto folder = std::make_shared<JournalFolder>(toPath(entry.filePath()));
        if (const Path path = toPath(entry.filePath()); folder->lock() && holdsJournal(path))
            found.push_back({folder, path, QFileInfo(fromPath(journalFileIn(path))).lastModified()});
    }
    std::ranges::sort(found, std::greater(), &AbandonedJournal::written);
    return found;
}

} // namespace netwright

#pragma once

#include "ui/document/document.h"

#include <QDateTime>

namespace netwright {

/// The folder of one journal. It is locked for as long as this lives, so no other process takes it for abandoned.
class JournalFolder;
using JournalFolderPtr = std::shared_ptr<JournalFolder>;

/// Keeps a document's journal up to date for as long as it has unsaved work.
class Recorder : public QObject {
    Q_OBJECT

public:
    explicit Recorder(Document& document);

    /// Carries on in the folder that the document was recovered from.
    void takeOver(JournalFolderPtr folder);
    /// Looks again at which files the journal can start from.
    void refresh();
    /// The user has given the edits up.
    void forget();
    bool isUpToDate() const { return !m_job.isRunning(); }

private:
    Document& m_document;
    JournalFolderPtr m_folder;
    Job m_job{Job::Urgency::Spare};
    bool m_changedMeanwhile = false;
    bool m_hasComplained = false;
};

/// What a process left behind when it ended with unsaved edits.
struct AbandonedJournal {
    JournalFolderPtr folder;
    Path path;
    QDateTime written;

    /// Has the folder removed, once nothing holds it.
    void discard() const;
};

/// The newest first. Folders with nothing to recover are removed on the way.
std::vector<AbandonedJournal> findAbandonedJournals();

} // namespace netwright

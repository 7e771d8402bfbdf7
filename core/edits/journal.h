#pragma once

#include "core/edits/recipe_writer.h"
#include "core/edits/replay.h"

/// A history kept in a folder, to outlast the process. docs/files.md gives the format.
namespace netwright {

/// Whose edits they are.
struct JournalLabel {
    std::string name;
    /// Empty for a model that has no file yet.
    Path path;
};

class Journal {
public:
    explicit Journal(Path folder) : m_folder(std::move(folder)) {}

    const Path& folder() const { return m_folder; }
    /// Replaces what it held. If the first version is no longer in any file, it keeps a copy of that too.
    void write(const History& history, const JournalLabel& label, const std::stop_token& stop = {});
    void clear() const;

private:
    void copyFirstIfNeeded(const History& history, const std::stop_token& stop);

    Path m_folder;
    PastedFiles m_pasted;
    FileStamps m_copy;
};

Path journalFileIn(const Path& folder);
bool holdsJournal(const Path& folder);

struct JournalSummary {
    JournalLabel label;
    std::int64_t edits = 0;
};
JournalSummary summarizeJournal(const Path& folder);

struct Recovery {
    JournalLabel label;
    Replay replay;
    /// The model's file has changed since, and the edits were made on what it holds now.
    bool fromChangedFile = false;
};
/// Refuses if the journal is damaged or of a later version, or if its model is gone.
Recovery recoverJournal(const Path& folder, const std::stop_token& stop = {});

} // namespace netwright

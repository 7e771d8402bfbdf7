#pragma once

#include "core/recipes/hand_work.h"
#include "core/recipes/recipe_writer.h"

/// What journal.json holds. docs/files.md gives the format.
namespace netwright {

/// Whose edits they are.
struct JournalLabel {
    std::string name;
    /// Empty for a model that has no file yet.
    Path path;
};

struct StoredHistory {
    struct Entry {
        /// Without its version.
        History::Entry edit;
        /// Empty if it is not known.
        std::string digest;
        /// The files that its steps read, as they were then. A journal of version 1 does not tell.
        std::optional<FileStamps> read;
    };

    JournalLabel label;
    std::vector<Entry> entries;
    std::size_t position = 0;
    /// The files of a copy of the first version, if one was needed.
    FileStamps copy;
    AddressedHandWork handWork;
};

Path journalFileIn(const Path& folder);
bool holdsJournal(const Path& folder);

std::string journalText(const StoredHistory& stored, const Path& folder, const PastedFiles& pasted);
/// Refuses a journal that is damaged or of a later version.
StoredHistory readJournal(const Path& folder);

} // namespace netwright

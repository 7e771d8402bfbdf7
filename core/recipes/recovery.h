#pragma once

#include "core/recipes/journal_file.h"
#include "core/recipes/replay.h"

namespace netwright {

struct Recovery {
    JournalLabel label;
    Replay replay;
    HandWork handWork;
    /// A sentence for each way in which it may not be what the user had, besides the replay's shortfall.
    std::vector<std::string> caveats;
    /// No version was found to differ from what it had been.
    bool isExact = false;
};

/// Makes a journal's edits again, and checks each version against its digest. Refuses if the journal is damaged or of
/// a later version, or if its model is gone.
Recovery recoverJournal(const Path& folder, const Runtime& runtime = {});

} // namespace netwright

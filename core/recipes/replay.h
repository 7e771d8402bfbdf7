#pragma once

#include "core/recipes/history.h"
#include "core/runtime/runtime.h"

/// Histories that start from a file, and making their edits again.
namespace netwright {

History openHistory(const Path& path, const std::stop_token& stop = {});

struct Replay {
    History history;
    /// Why it stops before the last edit, or nothing.
    std::string shortfall;
};

/// Makes the edits of other entries, as far as they fit. `check` may refuse what one of them gives.
using ReplayCheck = std::function<void(std::size_t index, const Model& result)>;
Replay replayOnto(History history, std::span<const History::Entry> edits, const Runtime& runtime,
                  const ReplayCheck& check = {});

/// Where the copy of a file lies in an entry's keptFiles.
Path keptCopyOf(const Path& file, const Path& keptFiles);

/// The edits since `saved` or, if that is not among the earlier versions, since the first.
std::span<const History::Entry> editsSince(const History& history, const VersionPtr& saved);

} // namespace netwright

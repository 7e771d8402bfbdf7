#pragma once

#include "core/recipes/content_digest.h"
#include "core/recipes/journal_file.h"

namespace netwright {

/// Keeps a history in a folder, with all that is needed to make it again after the process has ended.
class Journal {
public:
    explicit Journal(Path folder) : m_folder(std::move(folder)) {}

    const Path& folder() const { return m_folder; }
    /// Replaces what it held. So that the edits are safe soon, it reads only so many weights for their digests: it
    /// returns false if it must be called again for the rest.
    bool write(const History& history, const JournalLabel& label, const HandWork& handWork = {},
               const std::stop_token& stop = {});
    void clear() const;

private:
    void copyFirstIfNeeded(const History& history, const std::stop_token& stop);
    /// The folder of their copies, or nothing if they are too large or have changed.
    Path keep(const FileStamps& read, const Path& keptBefore, const std::stop_token& stop) const;
    /// Nothing if it must wait for another write.
    std::optional<std::string> digestOf(const VersionPtr& version, std::int64_t& bytesLeft,
                                        const std::stop_token& stop);

    Path m_folder;
    PastedFiles m_pasted;
    FileStamps m_copy;
    ContentDigests m_digests;
    std::map<std::weak_ptr<const Version>, std::string, std::owner_less<>> m_versionDigests;
};

} // namespace netwright

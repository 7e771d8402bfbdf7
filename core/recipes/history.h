#pragma once

#include "core/analysis/version.h"
#include "core/files/file_stamp.h"
#include "core/transform/step.h"

namespace netwright {

/// Every version of one model since it was opened. Undo only picks an older one, so it has no limit and cannot fail.
class History {
public:
    struct Entry {
        std::string title;
        /// What led here from the entry before. Empty for the first.
        Step step;
        VersionPtr version;
        /// The steps after the first, of an action that took several.
        std::vector<Step> further;
        /// The files that this version was read from or last written to, as they were then.
        FileStamps files;
        /// Of a recovered entry: a folder with copies of the files that its steps read, under their absolute paths.
        Path keptFiles;
        /// A step of a recipe that is not its last, and so need not make a model that runs.
        bool isInnerStep = false;
        /// The path of the samples that the edit was given, to verify it with. No journal or recipe holds it.
        std::string samples;
    };

    History(std::string title, VersionPtr first, FileStamps files = {})
        : m_entries{{std::move(title), {}, std::move(first), {}, std::move(files)}} {}

    std::span<const Entry> entries() const { return m_entries; }
    std::size_t position() const { return m_position; }
    const VersionPtr& current() const { return m_entries[m_position].version; }

    bool canUndo() const { return m_position > 0; }
    bool canRedo() const { return m_position + 1 < m_entries.size(); }
    void goTo(std::size_t position) { m_position = std::min(position, m_entries.size() - 1); }

    /// Drops the entries that were undone.
    void push(Entry entry) {
        m_entries.resize(++m_position);
        m_entries.push_back(std::move(entry));
    }

    void noteSaved(const VersionPtr& version, const FileStamps& files) {
        for (Entry& entry : m_entries)
            if (entry.version == version)
                entry.files = files;
    }

private:
    std::vector<Entry> m_entries;
    std::size_t m_position = 0;
};

} // namespace netwright

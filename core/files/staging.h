#pragma once

#include "core/files/access.h"
#include "core/files/file_plan.h"
#include "core/files/scratch_folder.h"

namespace netwright {

/// The named file, and then its companions.
std::vector<const PlannedFile*> filesOf(const FilePlan& plan);

/// A plan's files, written in full to a scratch folder beside their places, with the access that they are to have.
class Staging {
public:
    /// Throws a filesystem_error if they cannot be written.
    Staging(const FilePlan& plan, const WriteOptions& options);

    const FilePlan& plan() const { return m_plan; }
    /// The folder that holds them under their own names.
    const Path& folder() const { return m_files; }
    /// A file's name, relative to that folder and to the named file's.
    Path nameOf(const PlannedFile& file) const;

    /// For a companion that replaces another while the named file says where it lies: a free name for it, and the named
    /// file as it must be meanwhile.
    struct Detour {
        Path companion;
        Path named;
    };
    const std::optional<Detour>& detour() const { return m_detour; }

    /// What takes the place of one of the plan's cache links.
    Path standInFor(std::size_t cacheLink) const { return m_files.parent_path() / std::to_string(cacheLink); }

private:
    void write(const Content& content, const Path& staged) const;
    void grantAccess(const PlannedFile& file, const Path& staged) const;

    const FilePlan& m_plan;
    const WriteOptions& m_options;
    Readers m_readers;
    ScratchFolder m_scratch;
    Path m_files;
    std::optional<Detour> m_detour;
};

} // namespace netwright

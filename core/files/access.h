#pragma once

#include "core/files/file_stamp.h"

/// Who may read and write the files that Netwright makes. These throw a filesystem_error.
namespace netwright {

/// A rename would replace such a file, as would anything that root does, but it is meant to stay as it is.
bool isReadOnly(const Path& path);

/// Gives a new file the mode, access list, owner and group of an earlier one. Returns false if this user may not give
/// it that owner or group.
bool copyAccess(const Path& earlier, const Path& written);

/// The users, besides their owners, who can read all of some files.
class Readers {
public:
    explicit Readers(const FileStamps& files);

    /// Takes a file's rights from all other users. One that `mayRegroup` joins the readers' group first.
    void confine(const Path& written, bool mayRegroup) const;

private:
    bool m_everyone = true;
    /// If not everyone.
    std::optional<std::uint32_t> m_group;
};

} // namespace netwright

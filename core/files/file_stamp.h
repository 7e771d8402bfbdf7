#pragma once

#include "core/base/os.h"
#include "core/files/paths.h"

#include <algorithm>
#include <vector>

namespace netwright {

/// A file as it was at one time, to tell later whether it has changed.
struct FileStamp {
    Path path;
    /// -1 if there was no such file.
    std::int64_t size = -1;
    std::int64_t modified = 0;
    /// A stamp from a journal has neither of these, which need not outlast a mount.
    std::optional<os::FileId> id;
    std::optional<os::Access> access;

    static FileStamp of(const Path& path, const std::optional<os::FileStatus>& status) {
        return status ? FileStamp{path, status->size, status->modified, status->id, status->access} : FileStamp{path};
    }
    static FileStamp of(const Path& path) { return of(path, os::statusOf(path)); }

    bool isCurrent() const {
        const FileStamp now = of(path);
        return now.size == size && now.modified == modified && (!id || now.id == id);
    }
};

using FileStamps = std::vector<FileStamp>;

inline bool areCurrent(const FileStamps& files) {
    return !files.empty() && std::ranges::all_of(files, &FileStamp::isCurrent);
}

/// The files that a model's content came from.
struct Origin {
    /// Its file, and then those of its weights. Empty for a model that was made or converted.
    FileStamps own;
    /// What edits have read, in their order, or what it was converted from.
    FileStamps others;

    FileStamps all() const {
        FileStamps files = own;
        files.insert(files.end(), others.begin(), others.end());
        return files;
    }
};

} // namespace netwright

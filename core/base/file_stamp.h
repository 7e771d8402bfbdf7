#pragma once

#include "core/base/os.h"
#include "core/base/source_file.h"

#include <algorithm>
#include <vector>

namespace netwright {

/// A file as it was at one time, to tell later whether it has changed.
struct FileStamp {
    Path path;
    /// -1 if there was no such file.
    std::int64_t size = -1;
    std::int64_t modified = 0;

    static FileStamp of(const Path& path) {
        const auto status = os::statusOf(path);
        return status ? FileStamp{path, status->size, status->modified} : FileStamp{path};
    }

    bool isCurrent() const { return of(path) == *this; }
    bool operator==(const FileStamp&) const = default;
};

/// A model's file, and then those of its weights.
using FileStamps = std::vector<FileStamp>;

inline bool areCurrent(const FileStamps& files) {
    return !files.empty() && std::ranges::all_of(files, &FileStamp::isCurrent);
}

} // namespace netwright

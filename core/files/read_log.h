#pragma once

#include "core/files/file_stamp.h"

#include <set>

namespace netwright {

/// Lists the files that this thread opens for as long as it lives, so that no reader can forget to tell. Logs nest.
class ReadLog {
public:
    ReadLog();
    ~ReadLog();
    ReadLog(const ReadLog&) = delete;
    ReadLog& operator=(const ReadLog&) = delete;

    /// Each once, as it was when it was first opened.
    const FileStamps& files() const { return m_files; }

    /// SourceFile calls this. So must code that lets a library open a file.
    static void note(const Path& path, const std::optional<os::FileStatus>& status);

private:
    ReadLog* m_outer;
    FileStamps m_files;
    std::set<Path> m_paths;
};

} // namespace netwright

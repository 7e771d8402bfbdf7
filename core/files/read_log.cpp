#include "core/files/read_log.h"

#include <utility>

namespace netwright {
namespace {

thread_local ReadLog* innermostLog = nullptr;

} // namespace

ReadLog::ReadLog() : m_outer(std::exchange(innermostLog, this)) {}

ReadLog::~ReadLog() {
    innermostLog = m_outer;
}

void ReadLog::note(const Path& path, const std::optional<os::FileStatus>& status) {
    if (!innermostLog)
        return;
    const FileStamp file = FileStamp::of(entryOf(path), status);
    for (ReadLog* log = innermostLog; log; log = log->m_outer)
        if (log->m_paths.insert(file.path).second)
            log->m_files.push_back(file);
}

} // namespace netwright

#pragma once

#include "core/base/source_file.h"

#include <cstdio>
#include <string_view>

namespace netwright {

/// Writes a temporary file beside the target and renames it on commit(). Until then the target is untouched.
class AtomicFile {
public:
    explicit AtomicFile(Path target);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void write(std::string_view bytes);
    /// Flushes it to the disk and gives up its handle, so that any number can wait for their commit.
    void close();
    void commit();

    const Path& target() const { return m_target; }
    const Path& temporary() const { return m_temporary; }
    [[noreturn]] void fail(int error) const;

private:
    Path m_target;
    Path m_temporary;
    std::FILE* m_stream = nullptr;
};

void writeAtomically(const Path& target, std::string_view bytes);

/// A hidden, random name in a folder.
Path temporaryName(const Path& folder);

} // namespace netwright

#pragma once

#include "core/base/os.h"
#include "core/files/paths.h"

#include <memory>
#include <span>
#include <string>

namespace netwright {

/// A file held open for reading from any thread. It stays readable after another file is renamed over it, which is
/// how earlier versions keep their weights after a save. It is not mapped, because exporters rewrite files in place
/// and a mapping would then fault.
class SourceFile {
public:
    /// Refuses a folder, a device and whatever cannot be opened.
    explicit SourceFile(Path path);
    ~SourceFile();
    SourceFile(const SourceFile&) = delete;
    SourceFile& operator=(const SourceFile&) = delete;

    const Path& path() const { return m_path; }
    std::int64_t size() const { return m_status.size; }
    os::FileId id() const { return m_status.id; }

    /// Refuses if the file was rewritten since it was opened.
    void read(std::int64_t offset, std::span<char> into) const;
    std::string read(std::int64_t offset, std::int64_t length) const;

    bool wasRewritten() const;

    /// Whether `path` leads to this very file now.
    bool isAt(const Path& path) const;

private:
    Path m_path;
    int m_descriptor;
    os::FileStatus m_status;
};

using SourceFilePtr = std::shared_ptr<const SourceFile>;

} // namespace netwright

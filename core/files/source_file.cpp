#include "core/files/source_file.h"

#include "core/base/error.h"
#include "core/files/read_log.h"

#include <cerrno>
#include <system_error>

namespace netwright {
namespace {

int openRegularFile(const Path& path) {
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    if (status.type() == std::filesystem::file_type::not_found)
        refuse("'{}' does not exist.", path.string());
    if (std::filesystem::is_directory(status))
        refuse("'{}' is a folder, not a file.", path.string());
    if (!error && !std::filesystem::is_regular_file(status))
        refuse("'{}' is a pipe or a device, not a file.", path.string());
    const int descriptor = os::openForReading(path);
    if (descriptor < 0)
        refuse("'{}' cannot be read: {}.", path.string(), std::generic_category().message(errno));
    return descriptor;
}

os::FileStatus statusOf(int descriptor) {
    return os::statusOf(descriptor).value_or(os::FileStatus{});
}

} // namespace

SourceFile::SourceFile(Path path)
    : m_path(std::move(path)), m_descriptor(openRegularFile(m_path)), m_status(statusOf(m_descriptor)) {
    ReadLog::note(m_path, m_status);
}

SourceFile::~SourceFile() {
    os::closeDescriptor(m_descriptor);
}

bool SourceFile::wasRewritten() const {
    const os::FileStatus now = statusOf(m_descriptor);
    return now.size != m_status.size || now.modified != m_status.modified;
}

bool SourceFile::isAt(const Path& path) const {
    return os::leadsTo(path, id());
}

void SourceFile::read(std::int64_t offset, std::span<char> into) const {
    while (!into.empty()) {
        const std::int64_t count = os::readAt(m_descriptor, offset, into);
        if (count < 0)
            refuse("'{}' cannot be read: {}.", m_path.string(), std::generic_category().message(errno));
        if (count == 0)
            break;
        offset += count;
        into = into.subspan(static_cast<std::size_t>(count));
    }
    // Checked after the read, so that a rewrite during it is noticed too.
    if (!into.empty() || wasRewritten())
        refuse("'{}' has changed on disk since it was opened, so its weights can no longer be read. Open it again.",
               m_path.string());
}

std::string SourceFile::read(std::int64_t offset, std::int64_t length) const {
    std::string bytes(static_cast<std::size_t>(length), '\0');
    read(offset, bytes);
    return bytes;
}

} // namespace netwright

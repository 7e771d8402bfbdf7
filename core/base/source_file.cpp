#include "core/base/source_file.h"

#include "core/base/error.h"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace netwright {
namespace {

/// Some exporters write a file per weight, and a large model has more weights than the usual limit of 1,024.
bool allowManyOpenFiles() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return false;
    limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 16));
    return ::setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int openRegularFile(const Path& path) {
    [[maybe_unused]] static const bool raised = allowManyOpenFiles();
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    if (status.type() == std::filesystem::file_type::not_found)
        refuse("'{}' does not exist.", path.string());
    if (std::filesystem::is_directory(status))
        refuse("'{}' is a folder, not a file.", path.string());
    if (!error && !std::filesystem::is_regular_file(status))
        refuse("'{}' is a pipe or a device, not a file.", path.string());
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        refuse("'{}' cannot be read: {}.", path.string(), std::generic_category().message(errno));
    return descriptor;
}

} // namespace

SourceFile::SourceFile(Path path)
    : m_path(std::move(path)), m_descriptor(openRegularFile(m_path)), m_stamp(currentStamp()) {}

SourceFile::~SourceFile() {
    ::close(m_descriptor);
}

SourceFile::Stamp SourceFile::currentStamp() const {
    struct stat status{};
    ::fstat(m_descriptor, &status);
#ifdef __APPLE__
    const timespec& time = status.st_mtimespec;
#else
    const timespec& time = status.st_mtim;
#endif
    return {status.st_size, time.tv_sec * 1'000'000'000 + time.tv_nsec};
}

bool SourceFile::wasRewritten() const {
    return currentStamp() != m_stamp;
}

bool SourceFile::isAt(const Path& path) const {
    struct stat mine{};
    struct stat other{};
    return ::fstat(m_descriptor, &mine) == 0 && ::stat(path.c_str(), &other) == 0 && mine.st_dev == other.st_dev &&
           mine.st_ino == other.st_ino;
}

void SourceFile::read(std::int64_t offset, std::span<char> into) const {
    while (!into.empty()) {
        const ssize_t count = ::pread(m_descriptor, into.data(), into.size(), offset);
        if (count < 0 && errno == EINTR)
            continue;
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

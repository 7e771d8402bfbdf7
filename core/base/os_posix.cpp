#ifndef _WIN32

#include "core/base/os.h"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace netwright::os {
namespace {

/// Some exporters write a file per weight, and a large model has more weights than the usual limit of 1,024.
bool allowManyOpenFiles() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return false;
    limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 16));
    return ::setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

FileStatus statusFrom(const struct stat& status) {
#ifdef __APPLE__
    const timespec& time = status.st_mtimespec;
#else
    const timespec& time = status.st_mtim;
#endif
    // Unsigned, since a date past 2262 must only differ from others.
    const std::uint64_t nanoseconds = static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
    return {status.st_size, static_cast<std::int64_t>(nanoseconds), static_cast<std::uint64_t>(status.st_dev),
            status.st_ino};
}

} // namespace

int openForReading(const std::filesystem::path& path) {
    [[maybe_unused]] static const bool raised = allowManyOpenFiles();
    return ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

void closeDescriptor(int descriptor) {
    ::close(descriptor);
}

std::int64_t readAt(int descriptor, std::int64_t offset, std::span<char> into) {
    while (true)
        if (const ssize_t count = ::pread(descriptor, into.data(), std::min<std::size_t>(into.size(), 1 << 30), offset);
            count >= 0 || errno != EINTR)
            return count;
}

std::optional<FileStatus> statusOf(int descriptor) {
    struct stat status{};
    return ::fstat(descriptor, &status) == 0 ? std::optional(statusFrom(status)) : std::nullopt;
}

std::optional<FileStatus> statusOf(const std::filesystem::path& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 ? std::optional(statusFrom(status)) : std::nullopt;
}

bool mayWrite(const std::filesystem::path& path) {
    return ::access(path.c_str(), W_OK) == 0;
}

std::FILE* createFile(const std::filesystem::path& path) {
    return std::fopen(path.c_str(), "wbx");
}

bool createPrivateFolder(const std::filesystem::path& path) {
    return ::mkdir(path.c_str(), S_IRWXU) == 0;
}

bool flushToDisk(std::FILE* stream) {
    return std::fflush(stream) == 0 && ::fsync(::fileno(stream)) == 0;
}

void flushFolder(const std::filesystem::path& folder) {
    if (const int descriptor = ::open((folder / ".").c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
        ::fsync(descriptor);
        ::close(descriptor);
    }
}

void useBinaryPipes() {
    // POSIX has no other kind.
}

} // namespace netwright::os

#endif

#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>

/// What the standard library cannot do with files, for POSIX and for Windows. A call that fails sets errno.
namespace netwright::os {

struct FileStatus {
    std::int64_t size = 0;
    /// In nanoseconds since 1970.
    std::int64_t modified = 0;
    std::uint64_t device = 0;
    std::uint64_t number = 0;
};

/// A descriptor, or -1. It does not keep others from renaming a file over this one.
int openForReading(const std::filesystem::path& path);
void closeDescriptor(int descriptor);
/// The count of bytes read, which is 0 at the end, or -1. Any number of threads may share the descriptor.
std::int64_t readAt(int descriptor, std::int64_t offset, std::span<char> into);

std::optional<FileStatus> statusOf(int descriptor);
std::optional<FileStatus> statusOf(const std::filesystem::path& path);

bool mayWrite(const std::filesystem::path& path);
/// Fails if the name is taken.
std::FILE* createFile(const std::filesystem::path& path);
/// One that only this user can enter. Fails if the name is taken.
bool createPrivateFolder(const std::filesystem::path& path);
bool flushToDisk(std::FILE* stream);
/// Makes the renames in a folder outlast a power cut, on file systems that allow it.
void flushFolder(const std::filesystem::path& folder);

/// Keeps line ends on standard input and output as they are.
void useBinaryPipes();

} // namespace netwright::os

#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

/// What the standard library cannot do with files and processes. A call that fails sets errno.
namespace netwright::os {

/// Tells a file from all others, whatever its names.
struct FileId {
    std::uint64_t device = 0;
    std::uint64_t number = 0;

    auto operator<=>(const FileId&) const = default;
};

struct Access {
    std::filesystem::perms mode = std::filesystem::perms::none;
    std::uint32_t owner = 0;
    std::uint32_t group = 0;
};

struct FileStatus {
    std::int64_t size = 0;
    /// In nanoseconds since 1970.
    std::int64_t modified = 0;
    FileId id;
    Access access;
};

/// A descriptor, or -1. It does not keep others from renaming a file over this one.
int openForReading(const std::filesystem::path& path);
void closeDescriptor(int descriptor);
/// The count of bytes read, which is 0 at the end, or -1. Any number of threads may share the descriptor.
std::int64_t readAt(int descriptor, std::int64_t offset, std::span<char> into);

std::optional<FileStatus> statusOf(int descriptor);
std::optional<FileStatus> statusOf(const std::filesystem::path& path);
bool leadsTo(const std::filesystem::path& path, FileId file);

bool mayWrite(const std::filesystem::path& path);
bool setOwner(const std::filesystem::path& path, std::uint32_t owner, std::uint32_t group);
bool setMode(const std::filesystem::path& path, std::filesystem::perms mode);
/// The access control list in the system's own encoding. It is empty if the mode says all.
std::string accessListOf(const std::filesystem::path& path);
bool setAccessList(const std::filesystem::path& path, const std::string& list);

/// Fails if the name is taken.
std::FILE* createFile(const std::filesystem::path& path);
/// One that only this user can enter. Fails if the name is taken.
bool createPrivateFolder(const std::filesystem::path& path);
bool flushToDisk(std::FILE* stream);
/// Makes the renames in a folder outlast a power cut, on file systems that allow it.
void flushFolder(const std::filesystem::path& folder);

/// A claim on a file or a folder. The system drops it when the process ends, however that happens, so it is never
/// stale.
class Lock {
public:
    Lock() = default;
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

    /// These fail at once if another holds it. The file is made if need be, and gets the number of this process.
    bool takeFile(const std::filesystem::path& path);
    bool takeFolder(const std::filesystem::path& path);
    bool isHeld() const { return m_descriptor >= 0; }

private:
    bool take(const std::filesystem::path& path, int flags);

    int m_descriptor = -1;
};

/// On Ctrl+C, a hang-up or a request to end, calls `cleanUp` on a thread of its own and then lets the signal end the
/// process. A write past the user's limit on file size fails from now on, like one to a full disk.
void cleanUpOnInterrupt(std::function<void()> cleanUp);

std::filesystem::path programFolder();
std::int64_t physicalMemory();
/// Calls `start` with all ready for it. A write to a worker that has died then fails, and does not end this process.
void startWorker(const std::function<void()>& start);
/// "Aborted", "Segmentation fault".
std::string describeSignal(int signal);

/// For a worker: it ends with its parent, and goes first when memory runs out.
void becomeExpendable();
/// For a worker: from now on, what is printed goes to standard error. Returns a path that leads to where it went
/// before.
std::filesystem::path divertStandardOutput();
/// Lets whatever the user is waiting for have the processor first.
void lowerPriority();

} // namespace netwright::os

#include "core/base/os.h"

#include "core/base/heap.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <thread>

#include <cstring>
#include <fcntl.h>
#include <malloc.h>
#include <mutex>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <vector>

namespace netwright::os {
namespace {

constexpr const char* accessListAttribute = "system.posix_acl_access";

std::mutex fileLimitMutex;

rlim_t fileLimitAbove(int descriptor) {
    return std::max<rlim_t>(1024, static_cast<rlim_t>(descriptor) * 2);
}

/// Some exporters write a file per weight, so a model may need more than the usual 1,024 open files.
void keepFileLimitAbove(int descriptor) {
    const std::scoped_lock lock(fileLimitMutex);
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && fileLimitAbove(descriptor) > limit.rlim_cur) {
        limit.rlim_cur = std::min(fileLimitAbove(descriptor), limit.rlim_max);
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

FileStatus statusFrom(const struct stat& status) {
    // Unsigned, since a date past 2262 must only differ from others.
    const std::uint64_t nanoseconds =
        static_cast<std::uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 + status.st_mtim.tv_nsec;
    return {.size = status.st_size,
            .modified = static_cast<std::int64_t>(nanoseconds),
            .id = {status.st_dev, status.st_ino},
            .access = {static_cast<std::filesystem::perms>(status.st_mode & ALLPERMS), status.st_uid, status.st_gid}};
}

sem_t interrupted;
std::atomic<int> interruptingSignal;

void noteInterrupt(int signal) {
    interruptingSignal = signal;
    ::sem_post(&interrupted);
}

} // namespace

int openForReading(const std::filesystem::path& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        keepFileLimitAbove(descriptor);
    return descriptor;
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

bool leadsTo(const std::filesystem::path& path, FileId file) {
    const std::optional<FileStatus> status = statusOf(path);
    return status && status->id == file;
}

bool mayWrite(const std::filesystem::path& path) {
    return ::access(path.c_str(), W_OK) == 0;
}

bool setOwner(const std::filesystem::path& path, std::uint32_t owner, std::uint32_t group) {
    return ::chown(path.c_str(), owner, group) == 0;
}

bool setMode(const std::filesystem::path& path, std::filesystem::perms mode) {
    return ::chmod(path.c_str(), static_cast<mode_t>(mode)) == 0;
}

std::string accessListOf(const std::filesystem::path& path) {
    std::string list(std::max<ssize_t>(::getxattr(path.c_str(), accessListAttribute, nullptr, 0), 0), '\0');
    if (!list.empty())
        list.resize(std::max<ssize_t>(::getxattr(path.c_str(), accessListAttribute, list.data(), list.size()), 0));
    return list;
}

bool setAccessList(const std::filesystem::path& path, const std::string& list) {
    if (list.empty())
        return ::removexattr(path.c_str(), accessListAttribute) == 0;
    return ::setxattr(path.c_str(), accessListAttribute, list.data(), list.size(), 0) == 0;
}

std::FILE* createFile(const std::filesystem::path& path) {
    return std::fopen(path.c_str(), "wbxe");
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

Lock::~Lock() {
    if (isHeld())
        ::close(m_descriptor);
}

bool Lock::take(const std::filesystem::path& path, int flags) {
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return false;
    // Its last holder may have removed it in between.
    if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0 && leadsTo(path, statusOf(descriptor).value_or(FileStatus{}).id))
        m_descriptor = descriptor;
    else
        ::close(descriptor);
    return isHeld();
}

bool Lock::takeFile(const std::filesystem::path& path) {
    if (!take(path, O_RDWR | O_CREAT))
        return false;
    if (::ftruncate(m_descriptor, 0) == 0)
        ::dprintf(m_descriptor, "%d\n", ::getpid());
    return true;
}

bool Lock::takeFolder(const std::filesystem::path& path) {
    return take(path, O_RDONLY | O_DIRECTORY);
}

void cleanUpOnInterrupt(std::function<void()> cleanUp) {
    std::signal(SIGXFSZ, SIG_IGN);
    ::sem_init(&interrupted, 0, 0);
    std::thread([cleanUp = std::move(cleanUp)] {
        while (::sem_wait(&interrupted) != 0) {
        }
        cleanUp();
        std::signal(interruptingSignal, SIG_DFL);
        std::raise(interruptingSignal);
    }).detach();
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        // One that the parent has us ignore, as nohup does, stays ignored.
        if (std::signal(signal, noteInterrupt) == SIG_IGN)
            std::signal(signal, SIG_IGN);
}

std::filesystem::path programFolder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::int64_t physicalMemory() {
    return std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
}

void startWorker(const std::function<void()>& start) {
    const std::scoped_lock lock(fileLimitMutex);
    std::signal(SIGPIPE, SIG_IGN);
    int highest = 0;
    for (const auto& open : std::filesystem::directory_iterator("/proc/self/fd"))
        highest = std::max(highest, std::stoi(open.path().filename()));
    // It takes a call for each descriptor that could be open. The limit is put back, as a Python program may need it.
    rlimit usual{};
    ::getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit lowered{std::min(fileLimitAbove(highest), usual.rlim_max), usual.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &lowered);
    start();
    ::setrlimit(RLIMIT_NOFILE, &usual);
}

std::string describeSignal(int signal) {
    return ::strsignal(signal);
}

void lowerPriority() {
    constexpr int lowest = 19;
    ::setpriority(PRIO_PROCESS, 0, lowest);
}

std::filesystem::path divertStandardOutput() {
    const int former = ::dup(STDOUT_FILENO);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    return "/proc/self/fd/" + std::to_string(former);
}

void prepareHeap() {
    constexpr int room = 256 << 20;
    // Small blocks that are freed by the million are otherwise merged all at once, long after they have left the cache.
    ::mallopt(M_MXFAST, 0);
    ::mallopt(M_TRIM_THRESHOLD, room);
    ::mallopt(M_MMAP_THRESHOLD, room / 8);
    ::mallopt(M_TOP_PAD, room);
    const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
    auto* const before = static_cast<char*>(::sbrk(0));
    // More than the heap has spare, so that it grows.
    const volatile std::vector<char> filler(1 << 19);
    char* const start = before - reinterpret_cast<std::uintptr_t>(before) % page;
    ::madvise(start, static_cast<char*>(::sbrk(0)) - start, MADV_HUGEPAGE);
    ::mallopt(M_TOP_PAD, 1 << 17);
}

void becomeExpendable() {
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

} // namespace netwright::os

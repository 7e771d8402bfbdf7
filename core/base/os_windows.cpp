#ifdef _WIN32

#include "core/base/os.h"

#include <algorithm>
#include <cerrno>

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <windows.h>

namespace netwright::os {
namespace {

HANDLE handleOf(int descriptor) {
    return reinterpret_cast<HANDLE>(::_get_osfhandle(descriptor));
}

int failWithLastError() {
    errno = std::system_category().default_error_condition(static_cast<int>(::GetLastError())).value();
    return -1;
}

std::uint64_t fromHalves(DWORD high, DWORD low) {
    return std::uint64_t{high} << 32 | low;
}

} // namespace

int openForReading(const std::filesystem::path& path) {
    HANDLE file = ::CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
    return file == INVALID_HANDLE_VALUE ? failWithLastError()
                                        : ::_open_osfhandle(reinterpret_cast<std::intptr_t>(file), _O_RDONLY);
}

void closeDescriptor(int descriptor) {
    ::_close(descriptor);
}

std::int64_t readAt(int descriptor, std::int64_t offset, std::span<char> into) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    const auto wanted = static_cast<DWORD>(std::min<std::size_t>(into.size(), 1 << 30));
    DWORD count = 0;
    if (!::ReadFile(handleOf(descriptor), into.data(), wanted, &count, &place) && ::GetLastError() != ERROR_HANDLE_EOF)
        return failWithLastError();
    return count;
}

std::optional<FileStatus> statusOf(int descriptor) {
    BY_HANDLE_FILE_INFORMATION facts{};
    if (!::GetFileInformationByHandle(handleOf(descriptor), &facts))
        return std::nullopt;
    // Windows counts in steps of 100 ns from 1601.
    constexpr std::uint64_t stepsUntil1970 = 116'444'736'000'000'000;
    const std::uint64_t steps = fromHalves(facts.ftLastWriteTime.dwHighDateTime, facts.ftLastWriteTime.dwLowDateTime);
    return FileStatus{static_cast<std::int64_t>(fromHalves(facts.nFileSizeHigh, facts.nFileSizeLow)),
                      static_cast<std::int64_t>((steps - stepsUntil1970) * 100), facts.dwVolumeSerialNumber,
                      fromHalves(facts.nFileIndexHigh, facts.nFileIndexLow)};
}

std::optional<FileStatus> statusOf(const std::filesystem::path& path) {
    const int descriptor = openForReading(path);
    if (descriptor < 0)
        return std::nullopt;
    const std::optional<FileStatus> status = statusOf(descriptor);
    closeDescriptor(descriptor);
    return status;
}

bool mayWrite(const std::filesystem::path& path) {
    return ::_waccess(path.c_str(), 2) == 0;
}

std::FILE* createFile(const std::filesystem::path& path) {
    return ::_wfopen(path.c_str(), L"wbx");
}

bool createPrivateFolder(const std::filesystem::path& path) {
    // It inherits the rights of the user's own temporary folder.
    return ::_wmkdir(path.c_str()) == 0;
}

bool flushToDisk(std::FILE* stream) {
    return std::fflush(stream) == 0 && ::_commit(::_fileno(stream)) == 0;
}

void flushFolder(const std::filesystem::path&) {
    // NTFS logs renames itself.
}

void useBinaryPipes() {
    ::_setmode(::_fileno(stdin), _O_BINARY);
    ::_setmode(::_fileno(stdout), _O_BINARY);
}

} // namespace netwright::os

#endif

#include "core/files/access.h"

#include <cerrno>

namespace netwright {
namespace {

using std::filesystem::perms;

bool grants(perms mode, perms wanted) {
    return (mode & wanted) == wanted;
}

[[noreturn]] void failToSetAccess(const Path& path) {
    throw std::filesystem::filesystem_error("Access cannot be set", path, {errno, std::generic_category()});
}

os::Access accessOf(const Path& path) {
    const std::optional<os::FileStatus> status = os::statusOf(path);
    if (!status)
        failToSetAccess(path);
    return status->access;
}

/// The system will not have it, as opposed to having failed.
bool isNotAllowed() {
    return errno == EPERM || errno == ENOTSUP || errno == EINVAL;
}

void changeMode(const Path& path, perms mode) {
    // A file system with no modes, such as a memory stick's, does not let even the file's maker do it.
    if (accessOf(path).mode != mode && !os::setMode(path, mode) && !isNotAllowed())
        failToSetAccess(path);
}

bool changeOwner(const Path& path, std::uint32_t owner, std::uint32_t group) {
    if (const os::Access now = accessOf(path); now.owner == owner && now.group == group)
        return true;
    if (os::setOwner(path, owner, group))
        return true;
    if (!isNotAllowed())
        failToSetAccess(path);
    return false;
}

} // namespace

bool isReadOnly(const Path& path) {
    constexpr perms anyWrite = perms::owner_write | perms::group_write | perms::others_write;
    const std::optional<os::FileStatus> status = os::statusOf(path);
    return status && ((status->access.mode & anyWrite) == perms::none || !os::mayWrite(path));
}

bool copyAccess(const Path& earlier, const Path& written) {
    os::Access wanted = accessOf(earlier);
    if (const std::string list = os::accessListOf(earlier);
        list != os::accessListOf(written) && !os::setAccessList(written, list))
        failToSetAccess(written);
    const bool keepsOwner = changeOwner(written, wanted.owner, wanted.group);
    // The rights of one group must not pass to another.
    if (!keepsOwner && !changeOwner(written, accessOf(written).owner, wanted.group) &&
        !grants(wanted.mode, perms::others_read))
        wanted.mode &= ~perms::group_all;
    changeMode(written, wanted.mode);
    return keepsOwner;
}

Readers::Readers(const FileStamps& files) {
    for (const FileStamp& file : files) {
        // Its mode may have been changed since it was read.
        const FileStamp now = FileStamp::of(file.path);
        const std::optional<os::Access> access = now.id == file.id || !file.access ? now.access : file.access;
        if (!access || grants(access->mode, perms::group_read | perms::others_read))
            continue;
        // With an access list, the group's bits are only a bound on what the list grants.
        const bool groupReads = grants(access->mode, perms::group_read) && os::accessListOf(file.path).empty();
        m_group = groupReads && (m_everyone || m_group == access->group) ? std::optional(access->group) : std::nullopt;
        m_everyone = false;
    }
}

void Readers::confine(const Path& written, bool mayRegroup) const {
    if (m_everyone)
        return;
    if (m_group && mayRegroup)
        changeOwner(written, accessOf(written).owner, *m_group);
    const os::Access access = accessOf(written);
    const bool keepsGroup = access.group == m_group && os::accessListOf(written).empty();
    changeMode(written, access.mode & (keepsGroup ? perms::owner_all | perms::group_all : perms::owner_all));
}

} // namespace netwright

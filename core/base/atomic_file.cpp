#include "core/base/atomic_file.h"

#include "core/base/error.h"
#include "core/base/os.h"

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

namespace netwright {

namespace fs = std::filesystem;

AtomicFile::AtomicFile(Path target) : m_target(std::move(target)) {
    std::error_code ignored;
    const fs::file_status earlier = fs::status(m_target, ignored);
    if (fs::exists(earlier) && !fs::is_regular_file(earlier))
        refuse("'{}' cannot be written: it is a {}.", m_target.string(),
               fs::is_directory(earlier) ? "folder" : "pipe or a device");
    // A rename would go through, but a file that was made read-only is meant to stay as it is.
    if (fs::exists(earlier) && !os::mayWrite(m_target))
        fail(errno);
    m_temporary = temporaryName(m_target.parent_path());
    m_stream = os::createFile(m_temporary);
    if (!m_stream)
        fail(errno);
    if (fs::exists(earlier))
        fs::permissions(m_temporary, earlier.permissions(), ignored);
}

AtomicFile::~AtomicFile() {
    if (m_stream)
        std::fclose(m_stream);
    std::error_code ignored;
    fs::remove(m_temporary, ignored);
}

void AtomicFile::write(std::string_view bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), m_stream) != bytes.size())
        fail(errno);
}

void AtomicFile::close() {
    if (m_stream && (!os::flushToDisk(m_stream) || std::fclose(std::exchange(m_stream, nullptr)) != 0))
        fail(errno);
}

void AtomicFile::commit() {
    close();
    std::error_code error;
    fs::rename(m_temporary, m_target, error);
    if (error)
        fail(error.default_error_condition().value());
    os::flushFolder(m_target.parent_path());
}

void AtomicFile::fail(int error) const {
    refuse("'{}' cannot be written: {}.", m_target.string(),
           error == ENOENT ? "its folder does not exist" : std::generic_category().message(error));
}

void writeAtomically(const Path& target, std::string_view bytes) {
    AtomicFile file(target);
    file.write(bytes);
    file.commit();
}

Path temporaryName(const Path& folder) {
    std::random_device random;
    return folder / text(".netwright-{:08x}{:08x}.tmp", random(), random());
}

} // namespace netwright

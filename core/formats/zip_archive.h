#pragma once

#include "core/files/blob.h"

#include <map>

namespace netwright {

/// The files in a zip archive, in its order. Each is unpacked when it is read, from any thread.
class ZipArchive {
public:
    explicit ZipArchive(Blob archive);

    const std::vector<std::pair<std::string, Blob>>& entries() const { return m_entries; }
    /// Null if there is none.
    const Blob* find(const std::string& name) const;
    const Blob& at(const std::string& name) const;

private:
    std::vector<std::pair<std::string, Blob>> m_entries;
    std::map<std::string, std::size_t> m_positions;
};

/// Of the archive that starts like this, or nothing if that is no archive.
std::optional<std::string_view> firstNameInZip(std::string_view start);

/// Memory is taken as the data comes, since a small archive can state any size.
std::string unpacked(const Blob& entry);

} // namespace netwright

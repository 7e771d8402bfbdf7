#pragma once

#include "core/base/atomic_file.h"

#include <deque>

namespace netwright {

/// A file and the companions that are found by its name. They replace the earlier ones all at once or not at all.
class FileSet {
public:
    /// The first is the one that users open. The others lie in its folder, or under it.
    AtomicFile& add(Path target) { return m_files.emplace_back(std::move(target)); }
    void commit();

private:
    std::deque<AtomicFile> m_files;
};

} // namespace netwright

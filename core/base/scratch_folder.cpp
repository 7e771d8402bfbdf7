#include "core/base/scratch_folder.h"

#include "core/base/error.h"

#include <cerrno>
#include <cstdlib>

namespace netwright {

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    if (!m_path.empty())
        std::filesystem::remove_all(m_path, ignored);
}

const Path& ScratchFolder::path() {
    if (m_path.empty()) {
        std::string pattern = std::filesystem::temp_directory_path() / "netwright-XXXXXX";
        if (!::mkdtemp(pattern.data()))
            refuse("A temporary folder cannot be made: {}.", std::generic_category().message(errno));
        m_path = pattern;
    }
    return m_path;
}

} // namespace netwright

#include "core/base/scratch_folder.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/os.h"

#include <cerrno>

namespace netwright {

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    if (!m_path.empty())
        std::filesystem::remove_all(m_path, ignored);
}

const Path& ScratchFolder::path() {
    if (m_path.empty()) {
        const Path folder = temporaryName(std::filesystem::temp_directory_path());
        if (!os::createPrivateFolder(folder))
            refuse("A temporary folder cannot be made: {}.", std::generic_category().message(errno));
        m_path = folder;
    }
    return m_path;
}

} // namespace netwright

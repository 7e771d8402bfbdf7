#pragma once

#include "core/base/source_file.h"

namespace netwright {

/// A temporary folder that is made on first use, and removed with all that it holds.
class ScratchFolder {
public:
    ScratchFolder() = default;
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const Path& path();

private:
    Path m_path;
};

} // namespace netwright

#pragma once

#include "core/base/os.h"
#include "core/files/paths.h"

#include <mutex>

namespace netwright {

/// A hidden folder that only this user can enter. It is made on first use, and removed with all that it holds: at the
/// end, on Ctrl+C or, after a kill, by the next one that is made beside it. So it must never hold the only copy of
/// anything.
class ScratchFolder {
public:
    /// In the system's folder for temporary files.
    ScratchFolder() = default;
    explicit ScratchFolder(Path parent) : m_parent(std::move(parent)) {}
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    /// Throws a filesystem_error if it cannot be made.
    const Path& path();

private:
    Path m_parent;
    Path m_path;
    os::Lock m_lock;
};

/// For a program's start. A library leaves signals to its caller.
void removeScratchOnInterrupt();

/// Ctrl+C waits for as long as this is held. No scratch folder may be made or removed meanwhile.
[[nodiscard]] std::unique_lock<std::mutex> holdOffInterrupts();

} // namespace netwright

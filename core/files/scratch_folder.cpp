#include "core/files/scratch_folder.h"

#include "core/base/text.h"

#include <cerrno>
#include <random>
#include <set>

namespace netwright {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view scratchPrefix = ".netwright-";
constexpr std::string_view scratchSuffix = ".scratch";

struct LiveFolders {
    std::mutex mutex;
    std::set<Path> paths;
};

LiveFolders& liveFolders() {
    // Never destroyed, since an interrupt may come while the program ends.
    static auto* const folders = new LiveFolders;
    return *folders;
}

void removeAbandoned(const Path& parent) {
    std::error_code error;
    for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        std::error_code ignored;
        // An empty one may be about to be locked by its maker.
        if (name.starts_with(scratchPrefix) && name.ends_with(scratchSuffix) && !fs::is_empty(*entry, ignored))
            if (os::Lock lock; lock.takeFolder(*entry))
                fs::remove_all(*entry, ignored);
    }
}

} // namespace

ScratchFolder::~ScratchFolder() {
    if (m_path.empty())
        return;
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
    const auto held = holdOffInterrupts();
    liveFolders().paths.erase(m_path);
}

const Path& ScratchFolder::path() {
    if (!m_path.empty())
        return m_path;
    const Path parent = m_parent.empty() ? fs::temp_directory_path() : m_parent;
    removeAbandoned(parent);
    std::random_device random;
    const Path folder = parent / text("{}{:08x}{:08x}{}", scratchPrefix, random(), random(), scratchSuffix);
    const auto held = holdOffInterrupts();
    if (!os::createPrivateFolder(folder))
        throw fs::filesystem_error("A scratch folder cannot be made", parent, {errno, std::generic_category()});
    // Where there are no locks, nobody takes it for abandoned either.
    m_lock.takeFolder(folder);
    liveFolders().paths.insert(folder);
    return m_path = folder;
}

void removeScratchOnInterrupt() {
    os::cleanUpOnInterrupt([] {
        // It is held until the process ends, so that no save goes on to put its files in place.
        holdOffInterrupts().release();
        constexpr int mostTries = 100;
        for (const Path& folder : liveFolders().paths)
            // Another thread may still be adding files.
            for (int tries = 0; tries < mostTries && isTaken(folder); ++tries) {
                std::error_code ignored;
                fs::remove_all(folder, ignored);
            }
    });
}

std::unique_lock<std::mutex> holdOffInterrupts() {
    return std::unique_lock(liveFolders().mutex);
}

} // namespace netwright

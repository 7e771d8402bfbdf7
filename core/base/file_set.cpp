#include "core/base/file_set.h"

#include "core/base/os.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

namespace fs = std::filesystem;

bool hasEntry(const Path& path) {
    return fs::exists(fs::symlink_status(path));
}

/// No system renames two files at once. So each name first becomes a link that leads, through the one link `current`,
/// to its earlier file. Turning that link to the new files changes them all, and then they take their own names.
///
///     model → .netwright-….tmp/current/0        current → old, and then → new
class Exchange {
public:
    explicit Exchange(std::deque<AtomicFile>& files)
        : m_files(files), m_stage(temporaryName(files.front().target().parent_path())) {}

    ~Exchange() {
        std::error_code ignored;
        if (!m_stageInUse)
            fs::remove_all(m_stage, ignored);
    }

    void run() {
        try {
            fs::create_directories(m_stage / "old");
            fs::create_directory(m_stage / "new");
            for (std::size_t index = 0; index < m_files.size(); ++index)
                fs::rename(m_files[index].temporary(), staged("new", index));
            std::ranges::any_of(m_files, hasEntry, &AtomicFile::target) && prepareLinks() ? turnLink() : takeTurns();
        } catch (const fs::filesystem_error& error) {
            settleOn("old");
            m_files.front().fail(error.code().default_error_condition().value());
        }
        os::flushFolder(m_stage.parent_path());
    }

private:
    Path staged(const char* side, std::size_t index) const { return m_stage / side / std::to_string(index); }

    /// Returns false on a file system without links.
    bool prepareLinks() {
        std::error_code error;
        fs::create_directory_symlink("old", m_stage / "current", error);
        for (std::size_t index = 0; !error && index < m_files.size(); ++index) {
            const Path& target = m_files[index].target();
            if (fs::is_symlink(target))
                fs::create_symlink(fs::weakly_canonical(fs::absolute(target)), staged("old", index), error);
            else if (hasEntry(target))
                fs::create_hard_link(target, staged("old", index), error);
        }
        if (error) {
            fs::remove_all(m_stage / "old");
            fs::create_directory(m_stage / "old");
        }
        return !error;
    }

    void turnLink() {
        for (const char* folder : {"old", "new", "."})
            os::flushFolder(m_stage / folder);
        for (; m_displaced < m_files.size(); ++m_displaced) {
            const Path& target = m_files[m_displaced].target();
            const Path way = fs::relative(fs::absolute(m_stage), fs::absolute(target).parent_path());
            fs::create_symlink(way / "current" / std::to_string(m_displaced), m_stage / "link");
            fs::rename(m_stage / "link", target);
        }
        os::flushFolder(m_stage.parent_path());
        fs::create_directory_symlink("new", m_stage / "link");
        fs::rename(m_stage / "link", m_stage / "current");
        os::flushFolder(m_stage);
        settleOn("new");
    }

    /// The file that users open goes first and comes last, so it never lies beside the wrong companions.
    void takeTurns() {
        for (; m_displaced < m_files.size(); ++m_displaced)
            if (hasEntry(m_files[m_displaced].target()))
                fs::rename(m_files[m_displaced].target(), staged("old", m_displaced));
        for (std::size_t index = m_files.size(); index-- > 0;)
            fs::rename(staged("new", index), m_files[index].target());
    }

    /// What cannot take its name stays where it is, and a link to it still holds.
    void settleOn(const char* side) {
        while (m_displaced > 0 && !m_stageInUse) {
            const Path& target = m_files[--m_displaced].target();
            std::error_code error;
            if (fs::symlink_status(staged(side, m_displaced), error).type() == fs::file_type::not_found)
                fs::remove(target, error);
            else
                fs::rename(staged(side, m_displaced), target, error);
            m_stageInUse = static_cast<bool>(error);
        }
    }

    std::deque<AtomicFile>& m_files;
    Path m_stage;
    /// How many names no longer hold their earlier files.
    std::size_t m_displaced = 0;
    bool m_stageInUse = false;
};

} // namespace

void FileSet::commit() {
    for (AtomicFile& file : m_files)
        file.close();
    m_files.size() == 1 ? m_files.front().commit() : Exchange(m_files).run();
}

} // namespace netwright

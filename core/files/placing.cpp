#include "core/files/placing.h"

#include <ranges>

namespace netwright {
namespace {

namespace fs = std::filesystem;

struct Move {
    Path from;
    Path to;
};

void moveDurably(const Path& from, const Path& to) {
    fs::rename(from, to);
    os::flushFolder(to.parent_path());
}

/// For companions whose names are free: the named file comes last, and only then does anything read them.
void moveInTurn(const Move& named, std::span<const Move> companions) {
    std::size_t moved = 0;
    try {
        for (; moved < companions.size(); ++moved) {
            fs::create_directories(companions[moved].to.parent_path());
            fs::rename(companions[moved].from, companions[moved].to);
        }
        if (moved > 0)
            os::flushFolder(named.to.parent_path());
        moveDurably(named.from, named.to);
    } catch (const fs::filesystem_error&) {
        std::error_code ignored;
        for (const Move& companion : companions.first(moved))
            fs::remove(companion.to, ignored);
        throw;
    }
}

/// The new companion goes in under a free name, and takes the usual one once the earlier named file is gone.
void moveByDetour(const Move& named, const Move& companion, const Staging::Detour& detour) {
    const Path meanwhile = entryOf(detour.companion);
    moveInTurn({detour.named, named.to}, std::array{Move{companion.from, meanwhile}});
    // The save is complete here. On a file system without hard links, the companion keeps the free name.
    std::error_code error;
    fs::remove(companion.to, error);
    if (!error)
        fs::create_hard_link(meanwhile, companion.to, error);
    if (error)
        return;
    os::flushFolder(companion.to.parent_path());
    fs::rename(named.from, named.to, error);
    os::flushFolder(named.to.parent_path());
    fs::remove(error ? companion.to : meanwhile, error);
}

/// No system renames two files at once. So each name first becomes a link that leads, through the one link `current`,
/// to its earlier file. Turning that link to the new files changes them all, and then they take their own names.
///
///     model.pb → model.pb.saving/current/model.pb        current → earlier, and then → new
///
/// That folder is in plain sight, since a kill leaves it with the only copies.
class Exchange {
public:
    explicit Exchange(const Staging& staging)
        : m_staging(staging), m_home(entryOf(staging.plan().named.path).parent_path()) {
        for (const PlannedFile* file : filesOf(staging.plan()))
            m_names.push_back(staging.nameOf(*file));
        m_stage = firstFree([&](int number) {
            return m_home / text("{}.saving{}", m_names.front().string(), number > 0 ? std::to_string(number) : "");
        });
    }

    void run() {
        if (!fs::create_directory(m_stage))
            throw fs::filesystem_error("Another save is under way", std::make_error_code(std::errc::file_exists));
        try {
            fs::rename(m_staging.folder(), m_stage / "new");
            makeFolders();
            prepareLinks() ? turnLink() : takeTurns();
        } catch (const fs::filesystem_error&) {
            settleOn("earlier");
            throw;
        }
        os::flushFolder(m_home);
    }

private:
    void makeFolders() const {
        for (const Path& name : m_names)
            for (const Path& folder : {m_home, m_stage / "earlier"})
                fs::create_directories((folder / name).parent_path());
    }

    /// Returns false on a file system without links.
    bool prepareLinks() const {
        std::error_code error;
        fs::create_directory_symlink("earlier", m_stage / "current", error);
        for (const Path& name : m_names) {
            if (!error && fs::is_symlink(m_home / name))
                fs::create_symlink(fs::weakly_canonical(m_home / name), m_stage / "earlier" / name, error);
            else if (!error && isTaken(m_home / name))
                fs::create_hard_link(m_home / name, m_stage / "earlier" / name, error);
        }
        if (error) {
            fs::remove_all(m_stage / "earlier");
            makeFolders();
        }
        return !error;
    }

    void turnLink() {
        for (const char* folder : {"earlier", "new", "."})
            os::flushFolder(m_stage / folder);
        for (; m_displaced < m_names.size(); ++m_displaced) {
            const Path target = m_home / m_names[m_displaced];
            fs::create_symlink(fs::relative(m_stage, target.parent_path()) / "current" / m_names[m_displaced],
                               m_stage / "link");
            fs::rename(m_stage / "link", target);
        }
        os::flushFolder(m_home);
        fs::create_directory_symlink("new", m_stage / "link");
        moveDurably(m_stage / "link", m_stage / "current");
        settleOn("new");
    }

    /// The file that users open goes first and comes last, so it never lies beside the wrong companions. Until then,
    /// either `new` or `earlier` holds a whole set.
    void takeTurns() {
        for (; m_displaced < m_names.size(); ++m_displaced)
            if (isTaken(m_home / m_names[m_displaced]))
                fs::rename(m_home / m_names[m_displaced], m_stage / "earlier" / m_names[m_displaced]);
        for (const Path& name : m_names | std::views::reverse)
            fs::rename(m_stage / "new" / name, m_home / name);
        std::error_code ignored;
        fs::remove_all(m_stage, ignored);
    }

    /// What cannot take its name stays where it is, and a link to it still holds.
    void settleOn(const char* side) const {
        std::error_code error;
        for (const Path& name : std::span(m_names).first(m_displaced) | std::views::reverse) {
            if (fs::symlink_status(m_stage / side / name, error).type() == fs::file_type::not_found)
                fs::remove(m_home / name, error);
            else
                fs::rename(m_stage / side / name, m_home / name, error);
            if (error)
                return;
        }
        fs::remove_all(m_stage, error);
    }

    const Staging& m_staging;
    Path m_home;
    std::vector<Path> m_names;
    Path m_stage;
    /// How many names no longer hold their earlier files.
    std::size_t m_displaced = 0;
};

} // namespace

void putInPlace(const Staging& staging) {
    const FilePlan& plan = staging.plan();
    for (std::size_t index = 0; index < plan.cacheLinks.size(); ++index)
        moveDurably(staging.standInFor(index), plan.cacheLinks[index]);
    std::vector<Move> moves;
    for (const PlannedFile* file : filesOf(plan))
        moves.push_back({staging.folder() / staging.nameOf(*file), entryOf(file->path)});
    const auto companions = std::span(moves).subspan(1);
    if (staging.detour())
        moveByDetour(moves.front(), companions.front(), *staging.detour());
    else if (companions.empty() || plan.namedWithCompanionAt || std::ranges::none_of(moves, isTaken, &Move::to))
        moveInTurn(moves.front(), companions);
    else
        Exchange(staging).run();
    for (const Path& path : plan.obsolete) {
        std::error_code ignored;
        fs::remove(path, ignored);
    }
}

} // namespace netwright

#include "core/files/paths.h"

#include <algorithm>

namespace netwright {

Path entryOf(const Path& path) {
    std::error_code error;
    const Path absolute = std::filesystem::absolute(path, error);
    const Path folder = std::filesystem::weakly_canonical(absolute.parent_path(), error);
    return error ? absolute : folder / absolute.filename();
}

std::vector<Path> entriesBehind(const Path& entry) {
    constexpr std::size_t mostLinks = 40;
    std::vector<Path> entries;
    entries.push_back(entry);
    for (std::error_code error; entries.size() < mostLinks && std::filesystem::is_symlink(entries.back(), error);)
        entries.push_back(entryOf(entries.back().parent_path() / std::filesystem::read_symlink(entries.back(), error)));
    return entries;
}

bool isTaken(const Path& path) {
    std::error_code ignored;
    return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

Path firstFree(const std::function<Path(int)>& nameFor) {
    for (int number = 0;; ++number)
        if (Path path = nameFor(number); !isTaken(path))
            return path;
}

bool liesUnder(const Path& file, const Path& folder) {
    return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

} // namespace netwright

#include "core/formats/neighbours.h"

#include "core/formats/format.h"

namespace netwright {

std::vector<Path> companionsOfModelAt(const Path& path) try {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored))
        return {};
    const auto file = std::make_shared<const SourceFile>(path);
    const Format* format = formatOfContent(startOf(*file));
    std::vector<Path> companions = format && format->companionsOf ? format->companionsOf(file) : std::vector<Path>();
    std::ranges::transform(companions, companions.begin(), entryOf);
    return companions;
} catch (const Refusal&) {
    return {};
}

const std::set<Path>& Neighbours::earlierCompanions() {
    if (!m_earlierCompanions)
        m_earlierCompanions.emplace(std::from_range, companionsOfModelAt(m_target));
    return *m_earlierCompanions;
}

void Neighbours::readModelsIn(const Path& folder) {
    if (!m_foldersRead.insert(folder).second)
        return;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error);
         !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
        stopIfAsked(m_stop);
        // A link to the target is another name for the same model.
        if (std::ranges::contains(entriesBehind(*entry), m_target))
            continue;
        for (const Path& companion : companionsOfModelAt(*entry))
            for (const Path& read : entriesBehind(companion))
                m_readers.emplace(read, *entry);
    }
}

Path Neighbours::otherReaderOf(const Path& path) {
    const Path entry = entryOf(path);
    readModelsIn(m_target.parent_path());
    readModelsIn(entry.parent_path());
    const auto found = m_readers.find(entry);
    return found == m_readers.end() ? Path() : found->second;
}

bool Neighbours::isOwned(const Path& path) {
    if (!earlierCompanions().contains(entryOf(path)))
        return false;
    // An ONNX model may keep its weights in a folder under its own.
    readModelsIn(m_target.parent_path().parent_path());
    return otherReaderOf(path).empty();
}

std::string Neighbours::objectionTo(const Path& companion) {
    if (isTaken(companion) && isOwned(companion))
        return "";
    const std::string name = companion.filename().string();
    if (const Path reader = otherReaderOf(companion); !reader.empty())
        return text("The weights must be written to '{}', where '{}' looks for its own, which it would lose.", name,
                    reader.filename().string());
    if (isTaken(companion))
        return text("The weights must be written to '{}', which is there already and is no part of '{}'.", name,
                    m_target.filename().string());
    return "";
}

} // namespace netwright

#pragma once

#include "core/files/file_stamp.h"

#include <map>
#include <set>
#include <stop_token>

namespace netwright {

/// The other files that the model in a file looks for. Nothing if it holds no model.
std::vector<Path> companionsOfModelAt(const Path& path);

/// Which files belong to which of the models in the folder that a model is about to be saved to. It reads them only
/// when it is asked.
class Neighbours {
public:
    Neighbours(const Path& target, std::stop_token stop) : m_target(entryOf(target)), m_stop(std::move(stop)) {}

    /// What the model that the target holds now looks for.
    const std::set<Path>& earlierCompanions();
    /// Another model that reads a file, or would if it were there. Empty if there is none.
    Path otherReaderOf(const Path& path);
    /// Whether a file belongs to the earlier model and to no other.
    bool isOwned(const Path& path);

    /// What speaks against writing a companion there, or nothing.
    std::string objectionTo(const Path& companion);

private:
    void readModelsIn(const Path& folder);

    Path m_target;
    std::stop_token m_stop;
    std::optional<std::set<Path>> m_earlierCompanions;
    std::set<Path> m_foldersRead;
    std::map<Path, Path> m_readers;
};

} // namespace netwright

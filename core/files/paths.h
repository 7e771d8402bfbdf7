#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace netwright {

using Path = std::filesystem::path;

/// The one spelling of a path's entry in its folder. A link is not followed, since a save replaces the link and a
/// model's companions lie beside it.
Path entryOf(const Path& path);

/// An entry, and those that its links lead through. Replacing any of them changes what is read under its name.
std::vector<Path> entriesBehind(const Path& entry);

/// Whether a folder has an entry of this name, be it a link that leads nowhere.
bool isTaken(const Path& path);

/// The first of nameFor(0), nameFor(1) and so on that is not taken.
Path firstFree(const std::function<Path(int)>& nameFor);

bool liesUnder(const Path& file, const Path& folder);

} // namespace netwright

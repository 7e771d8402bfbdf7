#include "core/formats/companions.h"

#include "core/base/error.h"
#include "core/formats/open.h"

#include <algorithm>

namespace netwright {
namespace {

namespace fs = std::filesystem;

} // namespace

bool staysInFolder(const std::string& location) {
    const Path relative(location);
    return !location.empty() && !location.contains('\0') && !relative.has_root_path() &&
           !std::ranges::contains(relative, Path(".."));
}

std::expected<SourceFilePtr, std::string> openCompanion(const Path& model, const std::string& location) {
    if (model.empty() || location.empty() || location.contains('\0'))
        return std::unexpected("The weights are said to be in another file, but no usable name is given.");
    if (!staysInFolder(location))
        return std::unexpected(
            text("The weights file '{}' is outside the model's folder, so it is not read.", location));

    std::error_code error;
    const Path path = model.parent_path() / location;
    const Path target = fs::canonical(path, error);
    if (error)
        return std::unexpected(text("The weights file '{}' is missing from the model's folder.", location));
    // Download caches link both the model and its weights into one folder of blobs.
    if (!liesUnder(target, entryOf(model).parent_path()) &&
        !liesUnder(target, fs::canonical(model, error).parent_path()))
        return std::unexpected(
            text("The weights file '{}' is a link that leads out of the model's folder, so it is not read.", location));
    try {
        return std::make_shared<const SourceFile>(path);
    } catch (const Refusal& refusal) {
        return std::unexpected(refusal.what());
    }
}

std::vector<Path> upToFirstPresent(std::vector<Path> places) {
    const auto present = std::ranges::find_if(places, [](const Path& path) { return os::statusOf(path).has_value(); });
    if (present != places.end())
        places.erase(present + 1, places.end());
    return places;
}

std::string explainShortFile(const SourceFile& file, const std::string& location) {
    const auto identity = mistakenIdentity(file.read(0, std::min<std::int64_t>(file.size(), 256)));
    return text("The weights file '{}' is {}.", location,
                identity.value_or(text("truncated: it ends after {}", humanBytes(file.size()))));
}

} // namespace netwright

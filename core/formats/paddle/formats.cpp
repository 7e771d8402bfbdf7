#include "core/files/read_log.h"
#include "core/formats/companions.h"
#include "core/formats/paddle/paddle.h"
#include "core/formats/paddle/read.h"
#include "core/formats/paddle/save.h"
#include "core/formats/paddle/weights.h"

namespace netwright::paddle_format {
namespace {

template <auto Read>
Model readShared(const SourceFilePtr& file, const std::stop_token& stop) {
    return Read(*file, stop);
}

template <auto Read>
std::vector<Path> companionsOf(const SourceFilePtr& file) {
    std::vector<Path> paths;
    for (const std::string& name : combinedNamesFor(file->path()))
        paths.push_back(file->path().parent_path() / name);
    paths = upToFirstPresent(paths);
    if (os::statusOf(paths.back()))
        return paths;
    // Only the program can tell the names of files that hold a weight each.
    const ReadLog log;
    Read(*file, {});
    for (const FileStamp& weight : log.files())
        paths.push_back(weight.path);
    return paths;
}

} // namespace

Format format() {
    return {.id = "paddle",
            .dialect = dialect,
            .kinds = {{"Paddle", {"*.pdmodel", "__model__"}}, {"Paddle text", {"*.pbtxt"}}},
            .recognises = recognises,
            .read = readShared<read>,
            .companionsOf = companionsOf<read>,
            .planSave = planProgram};
}

Format pirFormat() {
    return {.id = "pir",
            .dialect = pirDialect,
            .kinds = {{"Paddle 3", {"*.json"}}},
            .recognises = recognisesPir,
            .read = readShared<readPir>,
            .companionsOf = companionsOf<readPir>,
            .planSave = planPir};
}

} // namespace netwright::paddle_format

#include "core/edits/replay.h"

#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "core/formats/open.h"
#include "core/graph/dialect.h"
#include "core/graph/tensors.h"

#include <set>

namespace netwright {
namespace {

FileStamps withWeightFiles(FileStamp file, const Model& model) {
    std::set<Path> paths;
    for (const Tensor* tensor : allTensors(model))
        // What a model names is only looked at if it was fit to be read.
        if (tensor->external && tensor->fault.empty() &&
            tensor->external->model.parent_path() == file.path.parent_path())
            paths.insert(file.path.parent_path() / tensor->external->location);
    FileStamps files{std::move(file)};
    for (const Path& path : paths)
        files.push_back(FileStamp::of(path));
    return files;
}

} // namespace

History openHistory(const Path& path, const std::stop_token& stop) {
    // Stamped first, so that a change during the read is noticed.
    const FileStamp file = FileStamp::of(std::filesystem::absolute(path));
    const VersionPtr version = makeVersion(openModel(file.path, stop), stop);
    return {"Opened", version, withWeightFiles(file, version->model)};
}

FileStamps saveAndStamp(const Model& model, const Path& path, const std::stop_token& stop) {
    model.dialect->save(model, path, stop);
    return withWeightFiles(FileStamp::of(std::filesystem::absolute(path)), model);
}

Replay replayOnto(History history, std::span<const History::Entry> edits, const std::stop_token& stop,
                  const ReplayCheck& check) {
    for (std::size_t index = 0; index < edits.size(); ++index) {
        History::Entry entry = edits[index];
        try {
            entry.version = applyStep(history.current(), entry.step, stop);
            for (const Step& step : entry.further)
                entry.version = applyStep(entry.version, step, stop);
            if (check)
                check(index, entry.version->model);
        } catch (const Refusal& refusal) {
            return {std::move(history), text("Edit {} of {}, “{}”, could not be made again. {}", index + 1,
                                             edits.size(), entry.title, refusal.what())};
        }
        history.push(std::move(entry));
    }
    return {std::move(history)};
}

std::span<const History::Entry> editsSince(const History& history, const VersionPtr& saved) {
    const auto made = history.entries().first(history.position() + 1);
    const auto found = std::ranges::find(made, saved, &History::Entry::version);
    return {(found == made.end() ? made.begin() : found) + 1, made.end()};
}

} // namespace netwright

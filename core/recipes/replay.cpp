#include "core/recipes/replay.h"

#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "core/formats/open.h"
#include "core/recipes/action.h"
#include "core/recipes/recipe_writer.h"

namespace netwright {

History openHistory(const Path& path, const std::stop_token& stop) {
    const VersionPtr version = makeVersion(openModel(std::filesystem::absolute(path), stop), stop);
    return {"Opened", version, version->model.origin->own};
}

Path keptCopyOf(const Path& file, const Path& keptFiles) {
    return keptFiles / file.relative_path();
}

Replay replayOnto(History history, std::span<const History::Entry> edits, const Runtime& runtime,
                  const ReplayCheck& check) {
    for (std::size_t index = 0; index < edits.size(); ++index) {
        History::Entry entry = edits[index];
        try {
            Action action{stepsOf(entry)};
            for (Step& step : action.steps)
                for (std::string* path : entry.keptFiles.empty() ? std::vector<std::string*>() : pathsIn(step))
                    *path = keptCopyOf(*path, entry.keptFiles);
            entry.version = perform(history.current(), action, {runtime.stop, &runtime}).version;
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

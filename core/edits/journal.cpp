#include "core/edits/journal.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/edits/recipe.h"
#include "core/formats/json_file.h"
#include "core/graph/tensors.h"

namespace netwright {
namespace {

constexpr int journalVersion = 1;

/// Enough to tell that a step has read a file which is no longer what it was.
Json sizeCheckOf(const Model& model) {
    return {model.allNodes().size(), model.allGraphs().size()};
}

bool isQuickToCopy(const Model& model) {
    constexpr std::int64_t mostBytes = 256'000'000;
    std::int64_t bytes = 0;
    for (const Tensor* tensor : allTensors(model))
        bytes += tensor->data.size();
    return bytes <= mostBytes;
}

Json stampsToJson(const FileStamps& files) {
    Json list = Json::array();
    for (const FileStamp& file : files)
        list.push_back({{"path", file.path.string()}, {"size", file.size}, {"modified", file.modified}});
    return list;
}

FileStamps stampsFrom(const Json& list) {
    FileStamps files;
    for (const Json& file : list)
        files.push_back({file.at("path").get<std::string>(), file.at("size").get<std::int64_t>(),
                         file.at("modified").get<std::int64_t>()});
    return files;
}

struct StoredHistory {
    JournalLabel label;
    /// Without their versions.
    std::vector<History::Entry> entries;
    std::vector<Json> checks;
    std::size_t position = 0;
    FileStamps copy;

    const FileStamps& sourceOf(std::size_t entry) const {
        return entry == 0 && areCurrent(copy) ? copy : entries[entry].files;
    }
};

StoredHistory readStoredHistory(const Path& folder) try {
    const Json json = readJson(SourceFile(journalFileIn(folder)));
    if (json.at("journal_version").get<int>() > journalVersion)
        refuse("These edits were made with a later Netwright, which is needed to recover them.");
    StoredHistory stored{{json.at("name").get<std::string>(), json.at("path").get<std::string>()}};
    for (const Json& item : json.at("entries")) {
        History::Entry& entry = stored.entries.emplace_back(item.at("title").get<std::string>());
        if (const std::vector<Step> steps = parseRecipe(item.at("steps").dump(), folder); !steps.empty()) {
            entry.step = steps.front();
            entry.further.assign(steps.begin() + 1, steps.end());
        }
        entry.files = stampsFrom(item.at("files"));
        stored.checks.push_back(item.at("check"));
    }
    stored.copy = stampsFrom(json.at("copy"));
    stored.position = json.at("position").get<std::size_t>();
    if (stored.position >= stored.entries.size())
        refuse("The journal in '{}' is damaged: its position is past its end.", folder.string());
    return stored;
} catch (const Json::exception& error) {
    refuse("The journal in '{}' is damaged: {}", folder.string(), complaintOf(error));
}

Replay replayStored(const StoredHistory& stored, std::size_t start, bool checked, const std::stop_token& stop) {
    const History opened = openHistory(stored.sourceOf(start).front().path, stop);
    const History history(start == 0 ? stored.entries.front().title : "Opened", opened.current(),
                          checked ? stored.entries[start].files : opened.entries().front().files);
    Replay replay = replayOnto(history, std::span(stored.entries).subspan(start + 1), stop,
                               [&](std::size_t index, const Model& result) {
                                   if (checked && sizeCheckOf(result) != stored.checks[start + 1 + index])
                                       refuse("It gives another result now, so a file that it reads has changed.");
                               });
    replay.history.goTo(stored.position - start);
    return replay;
}

} // namespace

void Journal::copyFirstIfNeeded(const History& history, const std::stop_token& stop) {
    const auto made = history.entries().first(history.position() + 1);
    const Model& first = made.front().version->model;
    // A large model is recovered from its last save, with the history since.
    if (areCurrent(m_copy) || areCurrent(made.front().files) ||
        (std::ranges::any_of(made, areCurrent, &History::Entry::files) && !isQuickToCopy(first)))
        return;
    try {
        m_copy = saveAndStamp(first, freeNameFor(first, m_folder, "first"), stop);
    } catch (const Refusal&) {
        // Its weights may be lost with the file, and then the edits can still be made on what replaced it.
        if (std::ranges::all_of(made, &FileStamps::empty, &History::Entry::files))
            throw;
    }
}

void Journal::write(const History& history, const JournalLabel& label, const std::stop_token& stop) {
    copyFirstIfNeeded(history, stop);
    Json entries = Json::array();
    for (const History::Entry& entry : history.entries())
        entries.push_back({{"title", entry.title},
                           {"steps", parseJson(recipeText(journalFileIn(m_folder), stepsOf(entry), m_pasted, stop))},
                           {"files", stampsToJson(entry.files)},
                           {"check", sizeCheckOf(entry.version->model)}});
    const Json json{{"journal_version", journalVersion}, {"name", label.name},
                    {"path", label.path.string()},       {"position", history.position()},
                    {"copy", stampsToJson(m_copy)},      {"entries", std::move(entries)}};
    stopIfAsked(stop);
    writeAtomically(journalFileIn(m_folder), json.dump(1, ' ', false, Json::error_handler_t::replace));
}

void Journal::clear() const {
    std::error_code ignored;
    std::filesystem::remove(journalFileIn(m_folder), ignored);
}

Path journalFileIn(const Path& folder) {
    return folder / "journal.json";
}

bool holdsJournal(const Path& folder) {
    std::error_code error;
    return std::filesystem::exists(journalFileIn(folder), error) || error;
}

JournalSummary summarizeJournal(const Path& folder) {
    const StoredHistory stored = readStoredHistory(folder);
    return {stored.label, static_cast<std::int64_t>(stored.position)};
}

Recovery recoverJournal(const Path& folder, const std::stop_token& stop) {
    const StoredHistory stored = readStoredHistory(folder);
    // The earliest file gives the most history. A later one may still give the last version where that fails.
    std::optional<Replay> replay;
    for (std::size_t start = 0; start <= stored.position && !(replay && replay->shortfall.empty()); ++start)
        if (areCurrent(stored.sourceOf(start)))
            replay = replayStored(stored, start, true, stop);
    if (replay)
        return {stored.label, std::move(*replay)};
    for (std::size_t start = stored.position + 1; start-- > 0;)
        if (!stored.entries[start].files.empty())
            return {stored.label, replayStored(stored, start, false, stop), true};
    refuse("The journal in '{}' is damaged: it names no model.", folder.string());
}

} // namespace netwright

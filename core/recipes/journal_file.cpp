#include "core/recipes/journal_file.h"

#include "core/recipes/recipe.h"

namespace netwright {
namespace {

constexpr int journalVersion = 2;

Json stampsToJson(const FileStamps& files) {
    Json list = Json::array();
    for (const FileStamp& file : files)
        list.push_back({{"path", file.path.string()}, {"size", file.size}, {"modified", file.modified}});
    return list;
}

FileStamps stampsFrom(const Json& list) {
    FileStamps files;
    for (const Json& file : list)
        files.push_back({entryOf(file.at("path").get<std::string>()), file.at("size").get<std::int64_t>(),
                         file.at("modified").get<std::int64_t>()});
    return files;
}

StoredHistory::Entry entryFrom(const Json& item, const Path& folder) {
    StoredHistory::Entry stored{{item.at("title").get<std::string>()}, item.value("digest", "")};
    if (const std::vector<Step> steps = parseRecipe(item.at("steps").dump(), folder); !steps.empty()) {
        stored.edit.step = steps.front();
        stored.edit.further.assign(steps.begin() + 1, steps.end());
    }
    stored.edit.files = stampsFrom(item.at("files"));
    if (item.contains("kept"))
        stored.edit.keptFiles = folder / item.at("kept").get<std::string>();
    if (item.contains("read"))
        stored.read = stampsFrom(item.at("read"));
    return stored;
}

} // namespace

Path journalFileIn(const Path& folder) {
    return folder / "journal.json";
}

bool holdsJournal(const Path& folder) {
    std::error_code error;
    return std::filesystem::exists(journalFileIn(folder), error) || error;
}

std::string journalText(const StoredHistory& stored, const Path& folder, const PastedFiles& pasted) {
    const auto spell = [home = entryOf(journalFileIn(folder)).parent_path()](const Path& entry) {
        return (entry.parent_path() == home ? entry.filename() : entry).string();
    };
    Json entries = Json::array();
    for (const auto& [edit, digest, read] : stored.entries) {
        entries.push_back({{"title", edit.title},
                           {"steps", recipeJson(stepsOf(edit), pasted, spell)},
                           {"files", stampsToJson(edit.files)},
                           {"digest", digest},
                           {"read", stampsToJson(read.value_or(FileStamps()))}});
        if (!edit.keptFiles.empty())
            entries.back()["kept"] = edit.keptFiles.filename().string();
    }
    const Json json{{"journal_version", journalVersion},      {"name", stored.label.name},
                    {"path", stored.label.path.string()},     {"position", stored.position},
                    {"copy", stampsToJson(stored.copy)},      {"entries", std::move(entries)},
                    {"placement", stored.handWork.placement}, {"orders", stored.handWork.orders}};
    return json.dump(1, ' ', false, Json::error_handler_t::replace);
}

StoredHistory readJournal(const Path& folder) try {
    const Json json = readJson(SourceFile(journalFileIn(folder)));
    if (json.at("journal_version").get<int>() > journalVersion)
        refuse("These edits were made with a later Netwright, which is needed to recover them.");
    StoredHistory stored{{json.at("name").get<std::string>(), json.at("path").get<std::string>()}};
    for (const Json& item : json.at("entries"))
        stored.entries.push_back(entryFrom(item, folder));
    stored.copy = stampsFrom(json.at("copy"));
    stored.position = json.at("position").get<std::size_t>();
    if (stored.position >= stored.entries.size())
        refuse("The journal in '{}' is damaged: its position is past its end.", folder.string());
    json.value("placement", Json::object()).get_to(stored.handWork.placement);
    json.value("orders", Json::array()).get_to(stored.handWork.orders);
    return stored;
} catch (const Json::exception& error) {
    refuse("The journal in '{}' is damaged: {}", folder.string(), errorTextOf(error));
}

} // namespace netwright

#include "core/formats/safetensors.h"

#include "core/base/limits.h"
#include "core/formats/json_file.h"
#include "core/formats/weights/cursor.h"
#include "core/formats/weights/weights.h"

#include <set>

namespace netwright::weights_format {
namespace {

constexpr std::int64_t lengthField = 8;

bool isIndex(std::string_view start) {
    return trimmed(withoutByteOrderMark(start)).starts_with('{') && start.contains("\"weight_map\"");
}

bool isSafetensors(std::string_view start) {
    using namespace std::string_view_literals;
    return start.size() > lengthField && start[lengthField] == '{' && start.substr(4, 4) == "\0\0\0\0"sv;
}

void addMetadata(Contents& contents, const Json& entries) {
    for (const auto& [key, value] : entries.items())
        contents.metadata.push_back({key, value.is_string() ? value.get<std::string>() : value.dump()});
}

/// In the order of their names, which count them.
std::vector<Path> shardsOf(const SourceFilePtr& file) {
    std::set<Path> shards;
    for (const Json index = isIndex(startOf(*file)) ? readJson(*file) : Json::object();
         const Json& name : index.value("weight_map", Json::object())) {
        if (!name.is_string() || Path(name.get<std::string>()).has_parent_path())
            refuse("The shard {} does not lie beside its index.", name.dump());
        shards.insert(file->path().parent_path() / name.get<std::string>());
    }
    return {std::from_range, shards};
}

/// Checkpoints are sharded in the same way.
Contents readShards(const SourceFilePtr& index, const std::stop_token& stop) {
    Contents all;
    const Json json = readJson(*index);
    addMetadata(all, json.value("metadata", Json::object()));
    const std::vector<Path> shards = shardsOf(index);
    for (const Path& path : shards) {
        const auto shard = std::make_shared<const SourceFile>(path);
        try {
            all.tensors.append_range(
                (isSafetensors(startOf(*shard)) ? readSafetensors(Blob(shard)) : readCheckpoint(Blob(shard), stop))
                    .tensors);
        } catch (const Refusal& refusal) {
            refuse("Its shard '{}' cannot be read. {}", path.filename().string(), refusal.what());
        }
    }
    all.metadata.push_back({"shards", std::to_string(shards.size())});
    return all;
}

} // namespace

Contents readSafetensors(const Blob& file) {
    Cursor cursor(file);
    const auto length = cursor.number<std::int64_t>();
    if (length > limits::jsonBytes)
        refuse("Its header has {}, and the limit is {}.", humanBytes(length), humanBytes(limits::jsonBytes));
    const Json header = parseJson(cursor.take(length), "Its header");
    Contents contents;
    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__") {
            addMetadata(contents, entry);
            continue;
        }
        const auto [begin, end] = entry.at("data_offsets").get<std::array<std::int64_t, 2>>();
        if (begin < 0 || end < begin || end > file.size() - cursor.position())
            refuse("It is truncated: the data of '{}' is not all there.", name);
        const std::string type = entry.at("dtype");
        const std::optional<ElementType> element = elementInSafetensors(type);
        Tensor tensor = *tensorWith(element.value_or(ElementType::Unknown), entry.at("shape"),
                                    file.part(cursor.position() + begin, end - begin));
        if (!element)
            tensor.fault = text("'{}' is of the type {}, which Netwright does not read.", name, type);
        else if (packedBytes(*element, tensor.elementCount()) != end - begin)
            refuse("It is damaged: the data of '{}' does not fit its shape.", name);
        contents.tensors.push_back({name, std::make_shared<const Tensor>(std::move(tensor)), element ? "" : type});
    }
    return contents;
}

Format safetensorsFormat() {
    return {.id = "safetensors",
            .dialect = dialect<Kind::Safetensors>,
            .kinds = {{"Safetensors", {"*.safetensors", "*.index.json"}}},
            .recognises = [](std::string_view start) { return isSafetensors(start) || isIndex(start); },
            .read =
                [](const SourceFilePtr& file, const std::stop_token& stop) {
                    return readAs("safetensors", *file, [&] {
                        return modelOf(isIndex(startOf(*file)) ? readShards(file, stop) : readSafetensors(Blob(file)),
                                       Kind::Safetensors);
                    });
                },
            .companionsOf = shardsOf};
}

} // namespace netwright::weights_format

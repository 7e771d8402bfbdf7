#include "core/formats/json_file.h"

#include "core/base/error.h"

namespace netwright {

Json readJson(const SourceFile& file) {
    constexpr int deepestNesting = 300;
    constexpr std::int64_t mostBytes = 256'000'000;
    const std::string name = file.path().string();
    if (file.size() > mostBytes)
        refuse("'{}' is JSON of over {}, which is more than is read.", name, humanBytes(mostBytes));
    const std::string content = file.read(0, file.size());
    try {
        return Json::parse(content, [&](int depth, Json::parse_event_t, const Json&) {
            if (depth > deepestNesting)
                refuse("'{}' is nested more than {} deep.", name, deepestNesting);
            return true;
        });
    } catch (const Json::exception& error) {
        const std::string complaint = complaintOf(error);
        refuse("'{}' is {}: {}", name,
               complaint.contains("end of input") || complaint.contains("missing closing quote") ? "truncated"
                                                                                                 : "not valid JSON",
               complaint);
    }
}

Record recordOf(const Json& json) {
    std::string bytes;
    Json::to_msgpack(json, bytes);
    return Record(std::move(bytes));
}

Json jsonIn(const Record& record) {
    return record.empty() ? Json::object() : Json::from_msgpack(record.bytes());
}

std::string complaintOf(const Json::exception& error) {
    constexpr std::size_t longest = 300;
    const std::string_view message = error.what();
    return std::string(message.substr(message.find(']') + 2, longest)) + ".";
}

} // namespace netwright

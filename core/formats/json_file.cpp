#include "core/formats/json_file.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/open.h"

#include <ranges>
#include <unordered_map>

namespace netwright {

namespace {

/// The library's own builder has no limit of depth, and searches an ordered object anew for each member that it adds.
class JsonBuilder : public nlohmann::json_sax<Json> {
public:
    explicit JsonBuilder(std::string_view subject) : m_subject(subject) {}

    Json result;

    bool null() override { return add(nullptr); }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(std::int64_t value) override { return add(value); }
    bool number_unsigned(std::uint64_t value) override { return add(value); }
    bool number_float(double value, const std::string&) override { return add(value); }
    bool string(std::string& value) override { return add(std::move(value)); }
    bool binary(binary_t&) override { return false; }
    bool start_array(std::size_t) override { return open(); }
    bool start_object(std::size_t) override { return open(); }

    bool key(std::string& name) override {
        m_open.back().names.push_back(std::move(name));
        return true;
    }

    bool end_array() override { return add(close().values); }

    bool end_object() override {
        Level level = close();
        Json::object_t members;
        members.reserve(level.names.size());
        std::unordered_map<std::string_view, Json*> seen;
        for (auto&& [name, value] : std::views::zip(level.names, level.values)) {
            Json*& place = seen[name];
            place = place ? place : &members.emplace_back(name, nullptr).second;
            *place = std::move(value);
        }
        return add(std::move(members));
    }

    bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
        const std::string complaint = errorTextOf(error);
        const bool endsEarly = complaint.contains("end of input") || complaint.contains("missing closing quote");
        refuse("{} is {}: {}", m_subject, endsEarly ? "truncated, so not valid JSON" : "not valid JSON", complaint);
    }

private:
    struct Level {
        std::vector<std::string> names;
        Json::array_t values;
    };

    bool add(Json value) {
        if (++m_count > limits::recordsInFile)
            refuse("{} has more than {} values, which is the limit.", m_subject, grouped(limits::recordsInFile));
        (m_open.empty() ? result : m_open.back().values.emplace_back()) = std::move(value);
        return true;
    }

    bool open() {
        if (std::ssize(m_open) >= limits::jsonNesting)
            refuse("{} is nested more than {} deep.", m_subject, limits::jsonNesting);
        m_open.emplace_back();
        return true;
    }

    Level close() {
        Level level = std::move(m_open.back());
        m_open.pop_back();
        return level;
    }

    std::string_view m_subject;
    std::vector<Level> m_open;
    std::int64_t m_count = 0;
};

} // namespace

Json parseJson(std::string_view source, std::string_view subject) {
    JsonBuilder builder(subject);
    Json::sax_parse(source, &builder, Json::input_format_t::json, true, true);
    return std::move(builder.result);
}

Json readJson(const SourceFile& file) {
    const std::string subject = "'" + file.path().string() + "'";
    if (file.size() > limits::jsonBytes)
        refuse("{} is JSON of over {}, which is more than is read.", subject, humanBytes(limits::jsonBytes));
    const std::string content = file.read(0, file.size());
    if (const auto identity = mistakenIdentity(std::string_view(content).substr(0, 256)))
        refuse("{} is {}.", subject, *identity);
    return parseJson(content, subject);
}

Record recordOf(const Json& json) {
    std::string bytes;
    Json::to_msgpack(json, bytes);
    return Record(std::move(bytes));
}

Json jsonIn(const Record& record) {
    return record.empty() ? Json::object() : Json::from_msgpack(record.bytes());
}

std::string errorTextOf(const Json::exception& error) {
    constexpr std::size_t longest = 300;
    const std::string_view message = error.what();
    return std::string(message.substr(message.find(']') + 2, longest)) + ".";
}

} // namespace netwright

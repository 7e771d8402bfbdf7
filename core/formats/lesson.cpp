#include "core/formats/lesson.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/json_file.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/open.h"
#include "core/graph/address.h"

#include <algorithm>
#include <map>

namespace netwright {
namespace {

using Names = std::vector<std::string>;

void checkMembers(const Json& object, const Names& known) {
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>())
        if (!std::ranges::contains(known, name))
            refuse("'{}' is not one of {}.", name, listed(known));
}

/// Long text may be given as a list of lines.
std::string textOf(const Json& json, std::string_view separator) {
    return json.is_array() ? joined(json.get<Names>(), separator) : json.get<std::string>();
}

Lesson::Cue cueFrom(const Json& json, const Model& model) {
    checkMembers(json, {"text", "order", "at", "view", "compare", "select", "outputs"});
    Lesson::Cue cue{.text = textOf(json.at("text"), " "), .view = json.value("view", "algorithm")};
    if (const Names views{"algorithm", "memory", "lifetimes", "parallel"}; !std::ranges::contains(views, cue.view))
        refuse("The view '{}' is not one of {}.", cue.view, listed(views));
    if (const std::string order = json.value("order", "file"); order == "exercise")
        cue.order = {.given = std::vector<NodeId>(), .unfinished = true};
    else
        cue.order.by = orderNamed(order);
    if (json.contains("compare"))
        cue.compare = orderNamed(json.at("compare").get<std::string>());
    if (json.contains("at")) {
        cue.atPeak = json.at("at") == "peak";
        cue.frame = cue.atPeak ? 0 : json.at("at") == "end" ? -1 : json.at("at").get<int>();
    }
    Addresses addresses(model);
    for (const std::string& name : json.value("select", Names()))
        cue.select.push_back(addresses.node(name));
    for (const std::string& name : json.value("outputs", Names()))
        cue.order.outputs.push_back(addresses.value(name));
    return cue;
}

Lesson lessonFrom(const Json& json, const Path& folder) {
    checkMembers(json, {"title", "summary", "graph", "file", "priorities", "steps"});
    Lesson lesson{json.at("title").get<std::string>(), json.value("summary", ""),
                  json.contains("file") ? openModel(folder / json.at("file").get<std::string>())
                                        : onnx_format::parse(R"(<ir_version: 9, opset_import: ["" : 18]> )" +
                                                             textOf(json.at("graph"), "\n"))};
    for (const auto& [name, priority] : json.value("priorities", std::map<std::string, std::int64_t>()))
        lesson.model.setPriority(Addresses(lesson.model).node(name), priority);
    for (const Json& step : json.at("steps"))
        lesson.cues.push_back(cueFrom(step, lesson.model));
    if (lesson.cues.empty())
        refuse("It has no steps.");
    return lesson;
}

} // namespace

Lesson readLesson(const Path& path) try {
    const SourceFile file(path);
    if (file.size() > limits::lessonBytes)
        refuse("It is over the limit of {}.", humanBytes(limits::lessonBytes));
    return lessonFrom(parseJson(file.read(0, file.size())), path.parent_path());
} catch (const Json::exception& error) {
    const std::string_view message = error.what();
    refuse("The lesson '{}' cannot be used: {}.", path.string(), message.substr(message.find("] ") + 2));
} catch (const Refusal& refusal) {
    refuse("The lesson '{}' cannot be used. {}", path.string(), refusal.what());
}

} // namespace netwright

#include "core/teaching/lesson.h"

#include "core/analysis/schedule/worker_reel.h"
#include "core/base/limits.h"
#include "core/formats/json_file.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/open.h"
#include "core/graph/address.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

using Names = std::vector<std::string>;

/// The members of one object. What goes wrong while one is read is told with its name.
class Members {
public:
    Members(const Json& object, const Names& known) : m_object(object) {
        if (!object.is_object())
            refuse("It must be an object in braces.");
        for (const auto& [name, value] : object.items())
            if (!std::ranges::contains(known, name))
                refuse("'{}' is not one of {}.", name, listed(known));
    }

    void read(const char* name, const std::function<void(const Json&)>& take) const try {
        if (m_object.contains(name))
            take(m_object.at(name));
    } catch (const Json::exception& error) {
        refuse("In '{}': {}.", name, errorTextOf(error));
    } catch (const Refusal& refusal) {
        refuse("In '{}': {}", name, refusal.what());
    }

    void require(const char* name, const std::function<void(const Json&)>& take) const {
        if (!m_object.contains(name))
            refuse("'{}' is missing.", name);
        read(name, take);
    }

private:
    const Json& m_object;
};

std::int64_t wholeNumberOf(const Json& json, std::int64_t lowest, std::int64_t highest = INT64_MAX / 2) {
    if (!json.is_number() || json != json.get<std::int64_t>() || json < lowest || json > highest)
        refuse("{} is no whole number {}.", json.dump(),
               highest == INT64_MAX / 2 ? text("of {} or more", lowest) : text("from {} to {}", lowest, highest));
    return json.get<std::int64_t>();
}

/// Long text may be a list of lines, in which an empty one ends a paragraph.
std::string proseOf(const Json& json) {
    std::string prose;
    for (const std::string& line : json.is_array() ? json.get<Names>() : Names{json.get<std::string>()})
        prose += line.empty() ? "\n\n" : prose.empty() || prose.ends_with('\n') ? line : " " + line;
    return prose;
}

Model modelOfGraph(const Json& json) {
    const std::string syntax = json.is_array() ? joined(json.get<Names>(), "\n") : json.get<std::string>();
    return onnx_format::parse(
        trimmed(syntax).starts_with('<') ? syntax : R"(<ir_version: 9, opset_import: ["" : 18]> )" + syntax);
}

class CueReader {
public:
    explicit CueReader(const Model& model) : m_model(model), m_addresses(model) {}

    Lesson::Cue read(const Json& json) {
        const Members members(json, {"text", "order", "at", "view", "compare", "select", "outputs", "workers",
                                     "durations", "goal", "hints"});
        Lesson::Cue cue;
        Playhead& playhead = cue.playhead;
        members.require("text", [&](const Json& given) { cue.text = proseOf(given); });
        members.read("order", [&](const Json& given) { cue.order = orderOf(given); });
        members.read("view", [&](const Json& given) { playhead.tab = tabOf(given.get<std::string>()); });
        members.read("compare", [&](const Json& given) { playhead.compare = orderNamed(given.get<std::string>()); });
        members.read("at", [&](const Json& given) {
            playhead.atPeak = given == "peak";
            (playhead.playsReel() ? playhead.reelFrame : playhead.frame) =
                playhead.atPeak  ? 0
                : given == "end" ? -1
                                 : static_cast<int>(wholeNumberOf(given, -INT_MAX, INT_MAX));
        });
        members.read("select", [&](const Json& given) {
            for (const std::string& name : given.get<Names>())
                cue.select.push_back(m_addresses.node(name));
        });
        members.read("outputs", [&](const Json& given) {
            for (const std::string& name : given.get<Names>())
                cue.order.outputs.push_back(m_addresses.value(name));
        });
        members.read("workers", [&](const Json& given) {
            playhead.workers.workers = static_cast<int>(wholeNumberOf(given, 1, WorkerPlan::mostWorkers));
        });
        members.read("durations", [&](const Json& given) { readDurations(given, playhead.workers); });
        members.read("hints", [&](const Json& given) { playhead.allowsHints = given.get<bool>(); });
        members.read("goal", [&](const Json& given) {
            if (!cue.isExercise())
                refuse("Only a step whose order is 'exercise' has a goal.");
            playhead.goal = goalOf(given);
        });
        if (cue.isExercise()) {
            playhead.atPeak = false;
            playhead.frame = playhead.reelFrame = -1;
        }
        return cue;
    }

private:
    NodeId mainNode(const std::string& name) {
        const NodeId node = m_addresses.node(name);
        if (m_model.node(node).graph != m_model.root)
            refuse("'{}' is no node of the main graph.", name);
        return node;
    }

    ScheduleRequest orderOf(const Json& given) {
        if (!given.is_array() && given != "exercise")
            return {orderNamed(given.get<std::string>())};
        std::vector<NodeId> nodes;
        for (const std::string& name : given.is_array() ? given.get<Names>() : Names())
            nodes.push_back(mainNode(name));
        return {.given = nodes, .unfinished = !given.is_array()};
    }

    static TimelineTab tabOf(const std::string& name) {
        const auto* found = std::ranges::find(timelineTabNames, name);
        if (found == timelineTabNames.end())
            refuse("The view '{}' is not one of {}.", name, listed(Names(std::from_range, timelineTabNames)));
        return static_cast<TimelineTab>(found - timelineTabNames.begin());
    }

    void readDurations(const Json& given, WorkerPlan& plan) {
        plan.cost = given == "operations" ? TaskCost::Operations : TaskCost::Given;
        if (plan.cost == TaskCost::Given)
            for (const auto& [name, duration] : given.get_ref<const Json::object_t&>())
                plan.durations[mainNode(name)] = wholeNumberOf(duration, 1, INT_MAX);
    }

    Goal goalOf(const Json& json) {
        const Members members(json, {"order", "before", "peak_bytes", "makespan"});
        Goal goal;
        members.read("order", [&](const Json& given) { goal.order = orderNamed(given.get<std::string>()); });
        members.read("before", [&](const Json& given) {
            for (const Names& pair : given.get<std::vector<Names>>()) {
                if (pair.size() != 2 || pair[0] == pair[1])
                    refuse("Each item must be a pair of nodes.");
                goal.before.emplace_back(mainNode(pair[0]), mainNode(pair[1]));
            }
        });
        members.read("peak_bytes", [&](const Json& given) { goal.peakBytes = wholeNumberOf(given, 0); });
        members.read("makespan", [&](const Json& given) { goal.makespan = wholeNumberOf(given, 0); });
        return goal;
    }

    const Model& m_model;
    Addresses m_addresses;
};

/// The frames of an execution are not known before a run.
std::string faultOfFrame(const VersionPtr& version, const Lesson::Cue& cue, const std::stop_token& stop) {
    const Playhead& playhead = cue.playhead;
    const int frame = playhead.playsReel() ? playhead.reelFrame : playhead.frame;
    if (frame == 0 || frame == -1 || playhead.tab == TimelineTab::Execution)
        return "";
    const auto walkthrough = std::make_shared<const Walkthrough>(version, version->model.root, cue.order, stop);
    const int count =
        playhead.playsReel() ? WorkerReel(walkthrough, playhead.workers, stop).frameCount() : walkthrough->frameCount();
    return frame < count && frame >= -count
               ? ""
               : text("In 'at': There is no frame {}. They go from 0 to {}.", frame, count - 1);
}

void readGraph(const Members& members, const Path& folder, Lesson& lesson, const std::stop_token& stop) {
    std::optional<Model> model;
    members.read("file", [&](const Json& given) { model = openModel(folder / given.get<std::string>(), stop); });
    if (!model)
        members.require("graph", [&](const Json& given) { model = modelOfGraph(given); });
    members.read("priorities", [&](const Json& given) {
        for (const auto& [name, priority] : given.get<std::map<std::string, std::int64_t>>())
            model->setPriority(Addresses(*model).node(name), priority);
    });
    members.read("inputs", [&](const Json& given) {
        for (const auto& [name, numbers] : given.get_ref<const Json::object_t&>()) {
            if (numbers.dump().contains('"') || !model->value(Addresses(*model).value(name)).isInput)
                refuse("'{}' must be an input, with a number or a list of them.", name);
            lesson.inputs[name] = numbers.dump();
        }
    });
    lesson.version = makeVersion(std::move(model).value(), stop);
}

Lesson lessonFrom(const Json& json, const Path& path, const std::stop_token& stop) {
    if (json.contains("lesson_version") && json["lesson_version"] != lessonVersion)
        refuse("It has version {}, and this release reads version {}.", json["lesson_version"].dump(), lessonVersion);
    const Members members(json,
                          {"lesson_version", "title", "summary", "graph", "file", "priorities", "inputs", "steps"});
    Lesson lesson{.path = path};
    members.require("title", [&](const Json& given) { lesson.title = given.get<std::string>(); });
    members.read("summary", [&](const Json& given) { lesson.summary = given.get<std::string>(); });
    readGraph(members, path.parent_path(), lesson, stop);
    if (!json.contains("steps") || !json["steps"].is_array() || json["steps"].empty())
        refuse("It has no steps.");
    CueReader reader(lesson.version->model);
    for (const Json& step : json["steps"]) {
        const std::string where = text("Step {}: ", lesson.cues.size() + 1);
        try {
            lesson.cues.push_back(reader.read(step));
            const std::string fault = faultOfFrame(lesson.version, lesson.cues.back(), stop);
            if (!fault.empty() && json.contains("lesson_version"))
                throw Refusal(fault);
            if (!fault.empty())
                lesson.doubts.push_back(where + fault);
        } catch (const Refusal& refusal) {
            refuse("{}{}", where, refusal.what());
        }
    }
    return lesson;
}

} // namespace

Moment cued(Moment moment, const Playhead& playhead) {
    const auto within = [](int frame, int count) {
        return std::clamp(frame < 0 ? count + frame : frame, 0, count - 1);
    };
    const Walkthrough& walkthrough = *moment.walkthrough;
    moment.frame = playhead.atPeak ? walkthrough.frameOfStep(walkthrough.peakStep())
                                   : within(playhead.frame, walkthrough.frameCount());
    moment.reelFrame = moment.reel ? within(playhead.reelFrame, moment.reel->frameCount()) : 0;
    return moment;
}

Exercise Lesson::exerciseOf(const Cue& cue, const std::stop_token& stop) const {
    return {version, version->model.root, cue.order, cue.playhead.goal, cue.playhead.workers, stop};
}

bool isLessonFile(const Path& path) {
    std::error_code error;
    const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
    if (error || size > limits::lessonBytes)
        return false;
    try {
        const SourceFile file(path);
        if (!trimmed(withoutByteOrderMark(file.read(0, std::min<std::int64_t>(file.size(), 256)))).starts_with('{'))
            return false;
        const std::string content = file.read(0, file.size());
        const bool isModel = content.contains("\"irVersion\"") || content.contains("\"ir_version\"");
        return !isModel && (content.contains("\"lesson_version\"") ||
                            (content.contains("\"title\"") && content.contains("\"steps\"")));
    } catch (const Refusal&) {
        return false;
    }
}

Lesson readLesson(const Path& path, const std::stop_token& stop) try {
    const SourceFile file(path);
    if (file.size() > limits::lessonBytes)
        refuse("It is over the limit of {}.", humanBytes(limits::lessonBytes));
    return lessonFrom(parseJson(file.read(0, file.size())), path, stop);
} catch (const Refusal& refusal) {
    refuse("The lesson '{}' cannot be used. {}", path.string(), refusal.what());
}

Path lessonAfter(const Path& path) {
    std::error_code ignored;
    std::vector<Path> later;
    for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored))
        if (entry.path().extension() == ".json" && entry.path().filename() > path.filename())
            later.push_back(entry.path());
    std::ranges::sort(later);
    const auto next = std::ranges::find_if(later, isLessonFile);
    return next == later.end() ? Path() : *next;
}

} // namespace netwright

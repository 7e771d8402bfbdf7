#include "core/base/limits.h"
#include "core/files/scratch_folder.h"
#include "core/formats/json_file.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/saving.h"
#include "core/graph/address.h"
#include "core/teaching/lesson.h"

#include <ranges>

namespace netwright {
namespace {

/// In lines, which keep the file readable. Nothing if the syntax cannot hold the model, or would be too long.
std::optional<std::vector<std::string>> syntaxOf(Model model) try {
    std::int64_t bytes = 0;
    for (const ValueId value : model.allValues())
        bytes += model.value(value).weight ? model.value(value).weight->storedBytes() : 0;
    if (model.dialect != &onnx_format::dialect() || bytes > limits::lessonBytes / 8)
        return std::nullopt;
    for (const NodeId node : model.allNodes())
        model.setPriority(node, 0);
    ScratchFolder scratch;
    const FilePlan plan = planSave(model, scratch.path() / "graph.onnxtxt");
    std::string syntax;
    plan.named.content([&](std::string_view block) { syntax += block; });
    if (!plan.companions.empty())
        return std::nullopt;
    return std::vector<std::string>(
        std::from_range, syntax | std::views::split('\n') |
                             std::views::transform([](auto line) { return std::string(std::from_range, line); }));
} catch (const Refusal&) {
    return std::nullopt;
}

class CueWriter {
public:
    explicit CueWriter(const Model& model) : m_model(model), m_addresses(model) {}

    Json write(const Lesson::Cue& cue) {
        const Playhead& playhead = cue.playhead;
        Json json{{"text", cue.text}};
        json["order"] = cue.isExercise()  ? Json("exercise")
                        : cue.order.given ? namesOf(*cue.order.given)
                                          : idOf(cue.order.by);
        json["view"] = timelineTabNames.at(std::to_underlying(playhead.tab));
        if (const int frame = playhead.playsReel() ? playhead.reelFrame : playhead.frame; !cue.isExercise())
            json["at"] = playhead.atPeak ? Json("peak") : frame == -1 ? Json("end") : Json(frame);
        if (playhead.compare)
            json["compare"] = idOf(*playhead.compare);
        if (!cue.select.empty())
            json["select"] = namesOf(cue.select);
        if (!cue.order.outputs.empty())
            json["outputs"] = namesOf(cue.order.outputs);
        if (playhead.workers.workers != WorkerPlan().workers)
            json["workers"] = playhead.workers.workers;
        if (playhead.workers.cost != TaskCost::Unit)
            json["durations"] = durationsOf(playhead.workers);
        if (playhead.goal && cue.isExercise())
            json["goal"] = jsonOf(*playhead.goal);
        if (!playhead.allowsHints && cue.isExercise())
            json["hints"] = false;
        return json;
    }

private:
    static Json idOf(OrderKind kind) { return orderNames()[std::to_underlying(kind)].id; }

    /// Without those that an edit has removed since the step was captured.
    template <class Element>
    Json namesOf(const std::vector<Id<Element>>& elements) {
        Json names = Json::array();
        for (const Id<Element> element : elements)
            if (m_model.find(element))
                names.push_back(m_addresses.of(element));
        return names;
    }

    Json durationsOf(const WorkerPlan& plan) {
        Json json = Json::object();
        for (const auto& [node, duration] : plan.durations)
            if (m_model.find(node) && m_model.node(node).graph == m_model.root)
                json[m_addresses.of(node)] = duration;
        return plan.cost == TaskCost::Operations ? Json("operations") : json;
    }

    Json jsonOf(const Goal& goal) {
        Json json = Json::object();
        if (goal.order)
            json["order"] = idOf(*goal.order);
        for (const auto& [first, second] : goal.before)
            json["before"].push_back(namesOf(std::vector{first, second}));
        if (goal.peakBytes)
            json["peak_bytes"] = *goal.peakBytes;
        if (goal.makespan)
            json["makespan"] = *goal.makespan;
        return json;
    }

    const Model& m_model;
    Addresses m_addresses;
};

} // namespace

FilePlan planLesson(const Lesson& lesson, const Path& target, const Path& modelFile) {
    if (lowercase(target.extension().string()) != ".json")
        refuse("A lesson is saved in a .json file, which '{}' is not.", target.string());
    const Model& model = lesson.version->model;
    Json json{{"lesson_version", lessonVersion}, {"title", lesson.title}, {"summary", lesson.summary}};
    if (const auto lines = syntaxOf(model))
        json["graph"] = *lines;
    else if (!modelFile.empty())
        json["file"] = std::filesystem::proximate(modelFile, std::filesystem::absolute(target).parent_path()).string();
    else
        refuse("This model cannot be written into the lesson. Save it first, and the lesson will refer to its file.");
    Addresses addresses(model);
    for (const NodeId node : model.allNodes())
        if (model.node(node).priority != 0)
            json["priorities"][addresses.of(node)] = model.node(node).priority;
    for (const auto& [name, typed] : lesson.inputs) {
        const Json numbers = Json::parse(Json::accept(typed) ? typed : "[" + typed + "]", nullptr, false);
        if (numbers.is_discarded())
            refuse("A lesson holds its inputs as numbers, and '{}' is given as '{}'.", name, typed);
        json["inputs"][name] = numbers;
    }
    CueWriter writer(model);
    json["steps"] = Json::array();
    for (const Lesson::Cue& cue : lesson.cues)
        json["steps"].push_back(writer.write(cue));
    const std::string content = json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";

    if (json.contains("file"))
        json["file"] = std::filesystem::absolute(modelFile).string();
    ScratchFolder scratch;
    const Path trial = scratch.path() / "lesson.json";
    writeFiles(planFile(trial, contentFrom(json.dump(2, ' ', false, Json::error_handler_t::replace))));
    try {
        readLesson(trial);
    } catch (const Refusal& refusal) {
        throw Refusal(replaced(refusal.what(), trial.string(), target.string()));
    }
    return planFile(target, contentFrom(content), model.origin->all());
}

} // namespace netwright

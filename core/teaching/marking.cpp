#include "core/teaching/marking.h"

#include "core/base/csv.h"
#include "core/base/limits.h"
#include "core/formats/json_file.h"
#include "core/graph/address.h"

#include <ranges>

namespace netwright {
namespace {

std::vector<Path> answerFilesIn(std::span<const Path> given, const Path& lesson) {
    std::vector<Path> files;
    for (const Path& path : given) {
        if (!std::filesystem::is_directory(path)) {
            files.push_back(path);
            continue;
        }
        // Course platforms hand each student's upload over in a folder of its own.
        std::vector<Path> found;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(path))
            if (std::error_code ignored; lowercase(entry.path().extension().string()) == ".json" &&
                                         !entry.path().filename().string().starts_with('.') && !entry.is_directory() &&
                                         !std::filesystem::equivalent(entry.path(), lesson, ignored))
                found.push_back(entry.path());
        std::ranges::sort(found);
        files.append_range(found);
    }
    return files;
}

class Marker {
public:
    Marker(const Lesson& lesson, std::span<const std::size_t> steps, const std::stop_token& stop)
        : m_lesson(lesson), m_steps(steps), m_addresses(lesson.version->model) {
        for (const std::size_t step : steps)
            m_exercises.push_back(lesson.exerciseOf(lesson.cues[step], stop));
    }

    Marking::Row mark(const Path& path) {
        Marking::Row row{path};
        try {
            const SourceFile file(path);
            if (file.size() > limits::lessonBytes)
                refuse("It is over the limit of {}.", humanBytes(limits::lessonBytes));
            const Json json = parseJson(file.read(0, file.size()));
            if (!json.is_object() || !json.contains("answer_version"))
                refuse("It is no answer file.");
            row.student = json.value("student", "");
            row.verdicts = verdictsOn(json);
        } catch (const Json::exception& error) {
            row.damage = errorTextOf(error) + ".";
        } catch (const Refusal& refusal) {
            row.damage = refusal.what();
        }
        return row;
    }

private:
    std::vector<Verdict> verdictsOn(const Json& json) {
        if (json["answer_version"] != answerVersion)
            refuse("It has version {}, and this release reads version {}.", json["answer_version"].dump(),
                   answerVersion);
        if (const std::string title = json.value("lesson", m_lesson.title); title != m_lesson.title)
            refuse("It answers another lesson, '{}'.", title);
        std::vector<Verdict> verdicts(m_steps.size(), {false, "Not answered."});
        std::set<std::size_t> answered;
        for (const Json& answer : json.at("answers").get_ref<const Json::array_t&>()) {
            const auto step =
                std::ranges::find_if(m_steps, [&](std::size_t own) { return answer.at("step") == own + 1; });
            if (step == m_steps.end())
                refuse("It answers step {}, which is no exercise of this lesson.", answer.at("step").dump());
            if (!answered.insert(*step).second)
                refuse("It answers step {} twice.", *step + 1);
            const auto index = static_cast<std::size_t>(step - m_steps.begin());
            verdicts[index] = verdictOn(m_exercises[index], answer.at("order").get<std::vector<std::string>>());
        }
        return verdicts;
    }

    Verdict verdictOn(const Exercise& exercise, std::span<const std::string> names) try {
        std::vector<NodeId> picks;
        for (const std::string& name : names)
            picks.push_back(m_addresses.node(name));
        return exercise.judge(picks);
    } catch (const Refusal& refusal) {
        return {false, refusal.what()};
    }

    const Lesson& m_lesson;
    std::span<const std::size_t> m_steps;
    Addresses m_addresses;
    std::vector<Exercise> m_exercises;
};

} // namespace

FilePlan planAnswers(const Lesson& lesson, const std::string& student, const Picks& picks, const Path& target) {
    const Model& model = lesson.version->model;
    Addresses addresses(model);
    Json json{
        {"answer_version", answerVersion}, {"lesson", lesson.title}, {"student", student}, {"answers", Json::array()}};
    for (const auto& [step, order] : picks) {
        Json names = Json::array();
        for (const NodeId node : order)
            if (model.find(node))
                names.push_back(addresses.of(node));
        json["answers"].push_back({{"step", step + 1}, {"order", names}});
    }
    if (isLessonFile(target))
        refuse("'{}' is a lesson, and would be lost.", target.string());
    return planFile(target, contentFrom(json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"));
}

std::int64_t Marking::Row::right() const {
    return std::ranges::count(verdicts, true, &Verdict::isMet);
}

Marking markAnswers(const Lesson& lesson, std::span<const Path> answers, const std::stop_token& stop) {
    Marking marking;
    for (std::size_t step = 0; step < lesson.cues.size(); ++step)
        if (lesson.cues[step].isExercise())
            marking.steps.push_back(step);
    if (marking.steps.empty())
        refuse("The lesson '{}' has no exercise.", lesson.title);
    Marker marker(lesson, marking.steps, stop);
    for (const Path& file : answerFilesIn(answers, lesson.path)) {
        stopIfAsked(stop);
        marking.rows.push_back(marker.mark(file));
    }
    if (marking.rows.empty())
        refuse("There is no .json file of answers in '{}'.", answers.front().string());
    return marking;
}

FilePlan planMarking(const Marking& marking, const Path& target) {
    if (lowercase(target.extension().string()) != ".csv")
        refuse("Marks are written to a .csv file, which '{}' is not.", target.string());
    std::vector<std::vector<std::string>> table{{"student", "right", "of", "file", "problem"}};
    for (const std::size_t step : marking.steps)
        table.front().append_range(std::array{text("step_{}", step + 1), text("step_{}_remark", step + 1)});
    for (const Marking::Row& row : marking.rows) {
        std::vector<std::string> cells{row.student, row.damage.empty() ? std::to_string(row.right()) : "",
                                       std::to_string(marking.steps.size()), row.file.string(),
                                       row.damage.empty() ? "" : "Damaged. " + row.damage};
        for (const Verdict& verdict : row.verdicts)
            cells.append_range(
                std::array<std::string, 2>{verdict.isMet ? "1" : "0", verdict.isMet ? "" : verdict.sentence});
        cells.resize(table.front().size());
        table.push_back(std::move(cells));
    }
    return planFile(target, contentFrom(csvForSpreadsheets(table)));
}

std::string describe(const Marking& marking) {
    std::int64_t marked = 0;
    std::int64_t right = 0;
    for (const Marking::Row& row : marking.rows) {
        marked += row.damage.empty() ? 1 : 0;
        right += row.right();
    }
    std::vector<std::string> damaged;
    for (const Marking::Row& row : marking.rows)
        if (!row.damage.empty())
            damaged.push_back("'" + row.file.filename().string() + "'");
    return text("Marked {}{}.{}", counted(marked, "answer file"),
                marked == 0 ? ""
                            : text(", with {:.3g} of {} right on average",
                                   static_cast<double>(right) / static_cast<double>(marked), marking.steps.size()),
                damaged.empty() ? "" : text(" Could not be marked: {}.", listed(damaged, 4)));
}

} // namespace netwright

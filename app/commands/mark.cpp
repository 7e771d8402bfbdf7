#include "app/command.h"
#include "app/output.h"
#include "core/teaching/marking.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

Json jsonOfMarking(const Marking& marking) {
    Json rows = Json::array();
    for (const Marking::Row& row : marking.rows) {
        Json answers = Json::array();
        for (std::size_t index = 0; index < row.verdicts.size(); ++index)
            answers.push_back({{"step", marking.steps[index] + 1},
                               {"met", row.verdicts[index].isMet},
                               {"remark", row.verdicts[index].sentence}});
        rows.push_back({{"file", row.file.string()},
                        {"student", row.student},
                        {"right", row.damage.empty() ? Json(row.right()) : Json()},
                        {"problem", row.damage.empty() ? Json() : Json(row.damage)},
                        {"answers", std::move(answers)}});
    }
    return {{"exercises", marking.steps.size()}, {"marks", std::move(rows)}};
}

ExitStatus runMark(const Invocation& given) {
    const std::vector<Path> answers(std::from_range, given.all("ANSWER"));
    for (const Path& path : answers)
        if (!std::filesystem::exists(path))
            refuse("There is no '{}'.", path.string());
    const Marking marking = markAnswers(readLesson(given.one("LESSON")), answers);
    if (given.has("--output"))
        writeOutputs(given, [&] { return std::vector{planMarking(marking, given.one("--output"))}; });
    if (given.has("--json")) {
        printJson(jsonOfMarking(marking));
        return Done;
    }
    printLine(describe(marking));
    Rows rows;
    for (const Marking::Row& row : marking.rows)
        rows.push_back(
            {row.student.empty() ? row.file.filename().string() : row.student,
             row.damage.empty() ? text("{} of {}", row.right(), marking.steps.size()) : "Damaged. " + row.damage});
    printTable("Marks", rows);
    return Done;
}

} // namespace

Command markCommand() {
    using enum Option::Takes;
    return {"mark",
            "Mark students' answers to the exercises of a lesson",
            {{"LESSON", "The lesson", One, "", true},
             {"ANSWER", "Answer files, or folders of them", Several, "", true},
             {"--output,-o", "Write a row for each to a .csv file", One, "MARKS.csv"},
             jsonOption()},
            "",
            runMark};
}

} // namespace netwright

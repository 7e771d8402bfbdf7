#pragma once

#include "core/teaching/lesson.h"

/// Students' answers, and their marks.
namespace netwright {

constexpr int answerVersion = 1;

/// The picks of each exercise, by the position of its step.
using Picks = std::map<std::size_t, std::vector<NodeId>>;

FilePlan planAnswers(const Lesson& lesson, const std::string& student, const Picks& picks, const Path& target);

struct Marking {
    struct Row {
        Path file;
        std::string student;
        /// One for each exercise, unless the file is damaged.
        std::vector<Verdict> verdicts;
        std::string damage;

        std::int64_t right() const;
    };

    /// The positions of the steps that are exercises.
    std::vector<std::size_t> steps;
    std::vector<Row> rows;
};

/// Replays each answer. A folder stands for the .json files in it. A file that cannot be marked gets a row that says
/// why.
Marking markAnswers(const Lesson& lesson, std::span<const Path> answers, const std::stop_token& stop = {});

/// With the columns student, right, of, file, problem, and a mark and a remark for each exercise.
FilePlan planMarking(const Marking& marking, const Path& target);

/// "Marked 24 answers, with 1.8 of 3 right on average. 1 is damaged."
std::string describe(const Marking& marking);

} // namespace netwright

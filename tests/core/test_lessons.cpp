#include "core/base/text.h"
#include "core/teaching/execution.h"
#include "core/teaching/marking.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"

#include <ranges>

using namespace netwright;
using namespace netwright::test;

namespace {

std::string withDoubleQuotes(std::string json) {
    std::ranges::replace(json, '\'', '"');
    return json;
}

/// The steps, and what comes before the title, are JSON with single quotes.
Lesson lessonWith(const std::string& steps, const std::string& start = "{'lesson_version': 1, ") {
    const std::string graph =
        "g (float[2] x) => (float[2] y) <int64[1] many = {8}> { [top] a = Relu(x)  "
        "[left] b = Tile(a, many)  [right] c = Cos(a)  [sum] d = ReduceSum(b)  [bottom] y = Add(d, c) }";
    return readLesson(Folder().write(
        "lesson.json", withDoubleQuotes(start + "'title': 't', 'graph': '" + graph + "', 'steps': [" + steps + "]}")));
}

std::string exerciseWith(const std::string& goal) {
    return "{'text': '', 'order': 'exercise', 'goal': {" + goal + "}}";
}

std::vector<NodeId> nodesOf(const Lesson& lesson, const std::string& names) {
    Addresses addresses(lesson.version->model);
    std::vector<NodeId> nodes;
    for (const std::string& name : split(names, ' '))
        nodes.push_back(addresses.node(name));
    return nodes;
}

std::string verdictOn(const std::string& goal, const std::string& picks) {
    const Lesson lesson = lessonWith(exerciseWith(goal));
    return lesson.exerciseOf(lesson.cues.front()).judge(nodesOf(lesson, picks)).sentence;
}

std::vector<Path> bundled() {
    std::vector<Path> paths{Path(SOURCE_FOLDER) / "resources/lessons/01-diamond.json"};
    for (Path next; !(next = lessonAfter(paths.back())).empty();)
        paths.push_back(next);
    return paths;
}

} // namespace

class TestLessons : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLessonMayHaveAByteOrderMarkAndWindowsLineEnds() {
        const Lesson lesson = lessonWith("{'text': ['Größe',\r\n'b', '', 'c'], 'at': 'end'}", "\xEF\xBB\xBF{");
        QCOMPARE(lesson.cues.at(0).text, "Größe b\n\nc");
        QCOMPARE(lesson.cues.at(0).playhead.frame, -1);
    }

    void aFaultNamesItsStepAndItsMember() {
        const auto refusalOfSteps = [](const std::string& steps) { return refusalOf([&] { lessonWith(steps); }); };
        QVERIFY_CONTAINS(refusalOfSteps(""), "It has no steps");
        QVERIFY_CONTAINS(refusalOfSteps("{'txt': ''}"), "Step 1: 'txt' is not one of");
        QVERIFY_CONTAINS(refusalOfSteps("{'text': ''}, {'text': '', 'select': ['ghost']}"), "Step 2: In 'select'");
        QVERIFY_CONTAINS(refusalOfSteps("{'text': '', 'order': 'best'}"), "best");
        QVERIFY_CONTAINS(refusalOfSteps("{'text': '', 'at': 99}"), "Step 1: In 'at': There is no frame 99");
        QVERIFY_CONTAINS(refusalOfSteps(exerciseWith("'makespan': 'soon'")), "In 'goal': In 'makespan'");
        QVERIFY_CONTAINS(refusalOf([] { lessonWith("{'text': ''}", "{'lesson_version': 2, "); }), "It has version 2");
        // Release 0.1 showed the last frame for it.
        QCOMPARE(lessonWith("{'text': '', 'at': 99}", "{").doubts.size(), 1);
    }

    void theVerdictIsAboutTheGoal() {
        const std::string before = "'before': [['right', 'left']]";
        QCOMPARE(verdictOn(before, "top right left sum bottom"), "Well done. That meets the goal.");
        QCOMPARE(verdictOn(before, "top left right sum bottom"), "Pick 2 was left, but right was to run before it.");
        QCOMPARE(verdictOn(before, "top right sum"), "Pick 3: sum cannot run before left.");
        QCOMPARE(verdictOn(before, "top right"), "The order is not finished: left has not run.");
        QCOMPARE(verdictOn("", "top top"), "Pick 2: top has run already.");
        QVERIFY_CONTAINS(verdictOn("'order': 'breadth-first'", "top left sum right bottom").c_str(),
                         "Pick 3 was sum, where this order takes right.");
        QCOMPARE(verdictOn("'peak_bytes': 76", "top left sum right bottom"), "Well done. Your peak is 76 bytes.");
        QCOMPARE(verdictOn("'peak_bytes': 76", "top right left sum bottom"),
                 "While left runs, b, a and c take 80 bytes, and the goal is 76 bytes.");
        QCOMPARE(verdictOn("'makespan': 4", "top left right sum bottom"), "Well done. That meets the goal.");
        QVERIFY_CONTAINS(verdictOn("'makespan': 3", "top left right sum bottom").c_str(),
                         "top starts at time 0, too late");
    }

    void aGoalThatCannotBeMissedIsNoticed() {
        const auto isTrivial = [](const std::string& goal) {
            const Lesson lesson = lessonWith(exerciseWith(goal));
            return lesson.exerciseOf(lesson.cues.front()).isTrivial();
        };
        QVERIFY(isTrivial("'before': [['top', 'left']]") && isTrivial("'peak_bytes': 1000"));
        QVERIFY(!isTrivial("'peak_bytes': 76") && !isTrivial(""));
    }

    void eachAnswerIsReplayedAndADamagedOneGetsARow() {
        const Lesson lesson =
            lessonWith("{'text': ''}, " + exerciseWith("'before': [['right', 'left']]") + ", " + exerciseWith(""));
        const Folder folder;
        const std::vector<NodeId> right = nodesOf(lesson, "top right left sum bottom");
        writeFiles(planAnswers(lesson, "=first", {{1, right}, {2, right}}, folder / "a.json"));
        writeFiles(
            planAnswers(lesson, "second", {{1, nodesOf(lesson, "top left right sum bottom")}}, folder / "b.json"));
        folder.write("c.json", contentOf(folder / "a.json").substr(0, 40));
        folder.write("d.json", replaced(contentOf(folder / "a.json"), "\"sum\"", "\"ghost\""));
        const Path answers = folder.path();
        const Marking marking = markAnswers(lesson, {&answers, 1});
        QCOMPARE(marking.rows.size(), 4);
        QCOMPARE(marking.rows[0].right(), 2);
        QCOMPARE(marking.rows[1].right(), 0);
        QCOMPARE(marking.rows[1].verdicts.at(1).sentence, "Not answered.");
        QVERIFY(!marking.rows[2].damage.empty());
        QCOMPARE(marking.rows[3].right(), 0);
        writeFiles(planMarking(marking, folder / "marks.csv"));
        QVERIFY_CONTAINS(contentOf(folder / "marks.csv").c_str(), "\"'=first\",2,2,");
        QVERIFY_CONTAINS(contentOf(folder / "marks.csv").c_str(), "Damaged.");
    }

    void everyBundledLessonIsSavedWholeAndCanBeSolved() {
        QCOMPARE(bundled().size(), 13);
        for (const Path& path : bundled()) {
            const Lesson lesson = readLesson(path);
            const Model& model = lesson.version->model;
            const Folder folder;
            const Path modelFile = model.origin->own.empty() ? Path() : model.origin->own.front().path;
            writeFiles(planLesson(lesson, folder / "once.json", modelFile));
            const Lesson again = readLesson(folder / "once.json");
            writeFiles(planLesson(again, folder / "twice.json", modelFile));
            QCOMPARE(contentOf(folder / "twice.json"), contentOf(folder / "once.json"));
            QCOMPARE(dump(again.version->model), dump(model));
            QCOMPARE(again.inputs, lesson.inputs);
            QCOMPARE(again.cues.size(), lesson.cues.size());
            for (const auto& [cue, read] : std::views::zip(lesson.cues, again.cues)) {
                QCOMPARE(read.text, cue.text);
                QVERIFY(read.playhead.tab == cue.playhead.tab && read.playhead.workers == cue.playhead.workers);
                if (cue.isExercise())
                    QVERIFY2(again.exerciseOf(read).solve() && read.playhead.goal, path.c_str());
            }
        }
    }

    void anExecutionGoesThroughLoopsBranchesAndCalls() {
        const VersionPtr version = parse(R"(g (float[1] x, int64 rounds) => (float[1] y) <int64 one = {1}> {
            [loop] y = Loop<body = b (int64 i, bool go, float[1] v) => (bool go, float[1] w) {
                [test] first = Less(i, one)
                [choose] w = If<then_branch = t () => (float[1] p) { [call] p = local.Root(v) },
                                else_branch = e () => (float[1] q) { [flip] q = Neg(v) }>(first) }>(rounds, , x) }
            <domain: "local", opset_import: ["" : 18]> Root (p) => (q) { [root] q = Sqrt(p) })");
        const Execution run(std::make_shared<const Trace>(
            traceModel(RunWorker({}).runtime(), version, feedOf(version, {{"x", "4"}, {"rounds", "2"}}))));
        std::vector<std::string> names;
        for (const Execution::Step& step : run.steps())
            names.push_back(run.nameOf(step.node));
        QCOMPARE(joined(names, " "), "loop test choose call root test choose flip");
        QCOMPARE(run.captionAt(1), "loop starts, and will run its body 2 times.");
        QCOMPARE(run.captionAt(5), "root runs, in iteration 1 › then_branch › call call.");
        QCOMPARE(run.badgeOf(6, run.steps().front().node).value().label, "iteration 2");
        QCOMPARE(run.badgeOf(run.frameCount() - 1, run.steps()[1].node).value().label, "✓ 2×");
    }
};

QTEST_GUILESS_MAIN(TestLessons)
#include "test_lessons.moc"

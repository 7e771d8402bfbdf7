#include "core/teaching/marking.h"
#include "tests/support/timeline.h"
#include "ui/window/start_page.h"

#include <QComboBox>
#include <QInputDialog>
#include <QLineEdit>
#include <QPlainTextEdit>

using namespace netwright;
using namespace netwright::test;

namespace {

void openLesson(Driver& user, const QString& title, int turns = 0) {
    user.menu({"File", "Open Lesson", title});
    for (int turn = 0; turn < turns; ++turn)
        push("lessonNext");
    Driver::find<QLabel>("lessonText");
    user.settle();
}

} // namespace

class TestTeaching : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachLessonIsLegibleOnASmallScreenAndLeadsToTheNext() {
        Driver user;
        user.window().resize(1366, 768);
        push(bundledLessons().front().title);
        for (const Example& bundled : bundledLessons())
            for (const Lesson::Cue& cue : readLesson(bundled.path.toStdString()).cues) {
                QTRY_COMPARE(textOf("lessonText").toStdString(), cue.text);
                const OrderState& order = user.document().orderState();
                QTRY_VERIFY(order.moment() && (order.moment().reel || !cue.playhead.playsReel() || cue.isExercise()));
                QCOMPARE_GE(order.moment().shownFrame(), std::max(cue.playhead.frame, cue.playhead.reelFrame));
                user.settle();
                QVERIFY2(user.view().viewport().zoom >= 0.85,
                         qPrintable(bundled.title + QString(": %1").arg(user.view().viewport().zoom)));
                QCOMPARE(user.window().size(), QSize(1366, 768));
                push("lessonNext");
            }
        QVERIFY(!Driver::find<QPushButton>("lessonNext")->isEnabled());
    }

    void picksLastAcrossPagesAndAreSavedAndMarked() {
        Driver user;
        openLesson(user, "A diamond", 4);
        pick(user, {"top", "left", "right", "bottom"});
        QCOMPARE(textOf("sentence"), "Pick 2 was left, but right was to run before it.");
        push("Choose each node yourself");
        QTRY_COMPARE(textOf("counter"), "Step 0 of 4");
        pick(user, {"top", "right"});
        push("lessonBack");
        push("lessonNext");
        QTRY_COMPARE(textOf("counter"), "Step 2 of 4");
        pick(user, {"left", "bottom"});
        QCOMPARE(textOf("sentence"), "Well done. That meets the goal.");

        QVERIFY(user.workspace().hasUnsavedWork());
        push("saveAnswers");
        auto* name = Driver::find<QInputDialog>()->findChild<QLineEdit*>();
        QTest::keyClicks(name, "student 7");
        QTest::keyClick(name, Qt::Key_Return);
        user.chooseFile(user.folder / "answer.json");
        QTRY_VERIFY(exists(user.folder / "answer.json"));
        QTRY_VERIFY(!user.workspace().hasUnsavedWork());
        user.menu({"Teach", "Mark a Folder of Answers"});
        user.chooseFile(user.folder.path());
        user.chooseFile(user.folder / "marks.csv");
        QVERIFY_CONTAINS(user.answer("OK"), "with 1 of 1 right");
        QVERIFY_CONTAINS(contentOf(user.folder / "marks.csv").c_str(), "student 7,1,1,");
    }

    void recomputingMakesThePeakFall() {
        Driver user;
        openLesson(user, "Recomputation", 1);
        QTRY_COMPARE(textOf("Alive title"), "Alive: 4.1 kB");
        push("Recompute the Value");
        QTRY_COMPARE(textOf("Alive title"), "Alive: 3.1 kB");
    }

    void aLessonIsWrittenSavedOpenedAndHandedOut() {
        Driver user;
        user.openText("g (float[2] x) => (float[2] y) { [one] a = Sin(x)  [two] b = Cos(x)  [both] y = Add(a, b) }");
        user.menu({"Teach", "Write or Edit a Lesson"});
        QTRY_COMPARE(textOf("counter"), "Step 0 of 3");
        push("Step forward");
        push("Capture a Step");
        auto* text = Driver::find<QPlainTextEdit>("Step text");
        QTest::keyClicks(text, "<b>First</b>");
        QTest::keyClick(text, Qt::Key_Return);
        QTest::keyClicks(text, "Second");
        push("Capture a Step");
        auto* goal = Driver::find<QComboBox>("Goal");
        for (int press = 0; press < 3; ++press)
            QTest::keyClick(goal, Qt::Key_Down);
        QVERIFY(user.workspace().hasUnsavedWork());
        push("Save and Open");
        user.chooseFile(user.folder / "mine.json");
        QTRY_COMPARE(textOf("lessonText"), "<b>First</b>\nSecond");
        QTRY_COMPARE(textOf("counter"), "Step 1 of 3");
        QVERIFY(!user.workspace().hasUnsavedWork());
        push("lessonNext");
        QTRY_VERIFY(textOf("sentence").startsWith("Goal: run one before two."));

        for (const auto& [entry, file] : {std::pair("Hand Out as a Worksheet", "worksheet.pdf"),
                                          std::pair("Hand Out the Solution", "solution.pdf")}) {
            user.menu({"Teach", entry});
            user.chooseFile(user.folder / file);
            QTRY_VERIFY(exists(user.folder / file));
            QVERIFY(contentOf(user.folder / file).starts_with("%PDF"));
        }
        user.open(user.folder / "mine.json");
        QTRY_COMPARE(textOf("lessonText"), "<b>First</b>\nSecond");
    }
};

QTEST_MAIN(TestTeaching)
#include "test_teaching.moc"

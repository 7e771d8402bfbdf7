#include "core/graph/address.h"
#include "tests/support/driver.h"
#include "ui/window/start_page.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QLabel>
#include <QSlider>
#include <QTabBar>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string branches = R"(g (float[256] x) => (float[1] y) <int64[1] many = {64}> {
    [growA] a = Tile(x, many)  [growB] b = Tile(x, many)
    [shrinkA] s = ReduceSum(a)  [shrinkB] t = ReduceMax(b)  [join] y = Add(s, t) })";

QString textOf(const char* label) {
    return Driver::find<QLabel>(label)->text();
}

void push(const QString& button) {
    Driver::click(Driver::find<QPushButton>(button));
}

void openTimeline(Driver& user) {
    user.openText(branches);
    user.menu({"Order", "Timeline"});
    QTRY_COMPARE(textOf("counter"), "Step 0 of 5");
}

void chooseView(int index) {
    QTabBar* tabs = Driver::find<QTabWidget>("Timeline views")->tabBar();
    QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(index).center());
}

void pick(Driver& user, std::initializer_list<const char*> nodes) {
    for (const char* node : nodes) {
        const WalkthroughPtr before = user.document().orderState().moment().walkthrough;
        user.clickNode(node);
        Driver::waitFor([&] { return user.document().orderState().moment().walkthrough != before; }, node);
    }
}

} // namespace

class TestTimeline : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void stepsScrubsAndPlays() {
        Driver user;
        openTimeline(user);
        push("Step forward");
        QCOMPARE(textOf("sentence"), "growA comes first in the file, so it goes before growB.");
        const QImage running = user.view().grab().toImage();
        push("Step back");
        QCOMPARE(textOf("counter"), "Step 0 of 5");
        QVERIFY(user.view().grab().toImage() != running);

        auto* slider = Driver::find<QSlider>("Step");
        QTest::mousePress(slider, Qt::LeftButton, {}, {5, slider->height() / 2});
        QTest::mouseMove(slider, slider->rect().center());
        QTest::mouseRelease(slider, Qt::LeftButton, {}, slider->rect().center());
        QCOMPARE(textOf("counter"), "Step 3 of 5");

        QTest::keyClick(Driver::find<QComboBox>("Speed"), Qt::Key_End);
        push("Play or pause");
        QTRY_COMPARE(textOf("sentence"), "All 5 nodes have run. Peak memory was 131.1 kB, in step 3.");
        QCOMPARE(Driver::find<QPushButton>("Play or pause")->text(), "Play");
    }

    void theChartsAreLinkedToTheCanvas() {
        Driver user;
        openTimeline(user);
        chooseView(1);
        QTest::mouseClick(Driver::find<QWidget>("Memory plot"), Qt::LeftButton);
        QVERIFY(user.document().orderState().moment().walkthrough->nodeAt(
                    user.document().orderState().moment().frame) == Addresses(user.model()).node("shrinkA"));
        QCOMPARE(textOf("Alive title"), "Alive: 131.1 kB");

        chooseView(3);
        QTRY_VERIFY(textOf("parallelism").contains("6 valid orders"));
        push("Select the Critical Path");
        QCOMPARE(user.selected(), "growA shrinkA join");
    }

    void presentingEnlargesTheTypeAndIsUndone() {
        Driver user;
        openTimeline(user);
        const auto height = [] { return Driver::find<QLabel>("sentence")->fontMetrics().height(); };
        const int usual = height();
        user.press(Qt::Key_F5);
        QCOMPARE_GT(height(), usual);
        user.press(Qt::Key_F5);
        QCOMPARE(height(), usual);
    }

    void anExerciseExplainsAWrongPickAndJudgesThePeak() {
        Driver user;
        openTimeline(user);
        push("Choose each node yourself");
        QTRY_COMPARE(textOf("sentence"), "Click the node that is to run next.");
        user.clickNode("shrinkB");
        QTRY_COMPARE(textOf("sentence"), "shrinkB cannot run yet: its input 'b' is missing until growB has run.");
        pick(user, {"growB", "growA", "shrinkB", "shrinkA", "join"});
        QVERIFY_CONTAINS(textOf("sentence"), "the best possible is 65.5 kB");

        push("Choose each node yourself");
        QTRY_COMPARE(textOf("counter"), "Step 0 of 5");
        pick(user, {"growB", "shrinkB", "growA", "shrinkA", "join"});
        QVERIFY_CONTAINS(textOf("sentence"), "Well done");
    }

    void aDraggedStepIsStoredInTheModel() {
        Driver user;
        user.openText(branches);
        user.menu({"Order", "File Order"});
        user.settle();
        auto* list = Driver::find<QAbstractItemView>("Steps");
        const auto row = [&](int index) { return list->visualRect(list->model()->index(index, 0)).center(); };
        QTest::mousePress(list->viewport(), Qt::LeftButton, {}, row(2));
        QTest::mouseMove(list->viewport(), row(0));
        QTest::mouseRelease(list->viewport(), Qt::LeftButton, {}, row(0));
        user.settle();
        const std::string wished = "growA shrinkA growB shrinkB join";
        QCOMPARE(namesOf(user.model(), user.document().orderState().schedule().steps), wished);

        user.menu({"Order", "Store Order in Model"});
        QTRY_VERIFY(user.document().isModified());
        user.saveAndReopen();
        QCOMPARE(namesOf(user.model(), user.model().graph(user.model().root).nodes), wished);
    }

    void theWalkThroughIsExported() {
        Driver user;
        openTimeline(user);
        user.menu({"Order", "Export the Walk-Through"});
        user.chooseFile(user.folder / "class.html");
        QTRY_VERIFY(exists(user.folder / "class.html"));
        QVERIFY(contentOf(user.folder / "class.html").contains("growA comes first in the file"));
    }

    void everyLessonCanBeTakenToItsEnd() {
        QCOMPARE_GE(bundledLessons().size(), 6);
        for (const Example& lesson : bundledLessons()) {
            Driver user;
            push(lesson.title);
            auto* next = Driver::find<QPushButton>("lessonNext");
            for (const Lesson::Cue& cue : readLesson(lesson.path.toStdString()).cues) {
                QTRY_VERIFY(user.document().orderState().moment());
                QCOMPARE(textOf("lessonText").toStdString(), cue.text);
                QCOMPARE_GE(user.document().orderState().moment().frame, cue.frame);
                Driver::click(next);
            }
            QVERIFY(!next->isEnabled());
        }
    }
};

QTEST_MAIN(TestTimeline)
#include "test_timeline.moc"

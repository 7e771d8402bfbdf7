#include "core/graph/address.h"
#include "tests/support/timeline.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QLabel>
#include <QSlider>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string branches = R"(g (float[256] x) => (float[1] y) <int64[1] many = {64}> {
    [growA] a = Tile(x, many)  [growB] b = Tile(x, many)
    [shrinkA] s = ReduceSum(a)  [shrinkB] t = ReduceMax(b)  [join] y = Add(s, t) })";

void openTimeline(Driver& user) {
    user.openText(branches);
    user.menu({"Teach", "Timeline"});
    QTRY_COMPARE(textOf("counter"), "Step 0 of 5");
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
        chooseView(TimelineTab::Memory);
        // The plot learns where its steps are when it is painted.
        auto* plot = Driver::find<QWidget>("Memory plot");
        plot->repaint();
        QTest::mouseClick(plot, Qt::LeftButton);
        QVERIFY(user.document().orderState().moment().walkthrough->nodeAt(
                    user.document().orderState().moment().frame) == Addresses(user.model()).node("shrinkA"));
        QCOMPARE(textOf("Alive title"), "Alive: 131.1 kB");

        chooseView(TimelineTab::Parallel);
        QTRY_VERIFY(textOf("parallelism").contains("6 valid orders"));
        push("Critical Path");
        QCOMPARE(user.selected(), "growA shrinkA join");
        QTRY_COMPARE(textOf("counter"), "Time 0 of 3");
        push("Step forward");
        QCOMPARE(textOf("sentence"), "At time 1, worker 1 starts shrinkA and worker 2 starts shrinkB.");

        chooseView(TimelineTab::Buffer);
        QTRY_VERIFY(textOf("bufferPlan").contains("131.1 kB"));
        QCOMPARE(textOf("counter"), "Step 3 of 5");
    }

    void presentingALargeModelShowsTheRunningNodeLegibly() {
        Driver user;
        user.open(example("resnet50.onnx"));
        user.press(Qt::Key_F5);
        const auto showsRunningNode = [&user] {
            const Moment& moment = user.document().orderState().moment();
            const int box = moment ? user.view().scene().boxOf(moment.focus()) : -1;
            return box >= 0 && user.view().scene().boxes()[box].node == moment.focus() &&
                   user.view().visibleArea().touches(user.view().scene().boxes()[box].rect);
        };
        user.settle();
        for (int step = 0; step < 20; ++step) {
            user.press(Qt::Key_Right);
            QTRY_VERIFY(showsRunningNode());
            QVERIFY(user.view().viewport().zoom > 0.4);
        }
    }

    void presentingKeepsThePlaceAndAnswersToAClicker() {
        Driver user;
        openTimeline(user);
        push("Step forward");
        const auto height = [] { return Driver::find<QLabel>("sentence")->fontMetrics().height(); };
        const int usual = height();
        user.press(Qt::Key_F5);
        QCOMPARE_GT(height(), usual);
        QTRY_COMPARE(textOf("counter"), "Step 1 of 5");
        for (const Qt::Key key : {Qt::Key_PageDown, Qt::Key_Right, Qt::Key_Down, Qt::Key_PageUp})
            user.press(key);
        QCOMPARE(textOf("counter"), "Step 3 of 5");
        user.press(Qt::Key_Escape);
        QCOMPARE(height(), usual);
        QTRY_COMPARE(textOf("counter"), "Step 3 of 5");

        user.menu({"File", "New"});
        QTRY_COMPARE(textOf("counter"), "");
        user.press(QKeySequence("Ctrl+W"));
        QTRY_COMPARE(textOf("counter"), "Step 3 of 5");
    }

    void aStoredOrderIsTheOneOnShow() {
        Driver user;
        user.openText(branches);
        user.menu({"Order", "Depth-first Order"});
        user.settle();
        const std::string wished = namesOf(user.model(), user.document().orderState().schedule().steps);
        user.menu({"Order", "Store Order in Model"});
        user.confirm();
        user.settle();
        QCOMPARE(namesOf(user.model(), user.model().graph(user.model().root).nodes), wished);
        QCOMPARE(namesOf(user.model(), user.document().orderState().schedule().steps), wished);
    }

    void anExerciseExplainsAWrongPickAndJudgesThePeak() {
        Driver user;
        openTimeline(user);
        push("Choose each node yourself");
        QTRY_COMPARE(textOf("sentence"), "Click the node that is to run next.");
        user.clickNode("shrinkB");
        QTRY_COMPARE(textOf("sentence"), "shrinkB cannot run yet: its input 'b' is missing until growB has run.");
        pick(user, {"growB", "growA", "shrinkB", "shrinkA", "join"});
        QVERIFY_CONTAINS(textOf("sentence"), "and the goal is 65,544 bytes");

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
        user.menu({"Teach", "Export the Walk-Through"});
        user.chooseFile(user.folder / "class.html");
        QTRY_VERIFY(exists(user.folder / "class.html"));
        QVERIFY(contentOf(user.folder / "class.html").contains("growA comes first in the file"));
    }
};

QTEST_MAIN(TestTimeline)
#include "test_timeline.moc"

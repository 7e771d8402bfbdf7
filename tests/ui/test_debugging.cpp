#include "core/formats/npy.h"
#include "tests/support/driver.h"
#include "tests/support/running.h"
#include "ui/debug/comparison_window.h"
#include "ui/debug/debugger.h"
#include "ui/text.h"
#include "ui/widgets/details_view.h"

#include <QComboBox>
#include <QInputDialog>
#include <QMenu>
#include <QSlider>
#include <QSpinBox>
#include <QTableView>
#include <QToolButton>
#include <QTreeView>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain = R"(g (float[n] x) => (float[n] y) <float two = {2}> {
    [double] a = Mul(x, two)  [square] b = Mul(a, a)  [root] c = Log(b)  [sum] y = Add(c, a) })";

QString page() {
    return Driver::find<DetailsView>("Values")->toPlainText();
}

void awaitPage(const QString& part) {
    if (!QTest::qWaitFor([&] { return page().contains(part); }, 15'000))
        throw std::runtime_error(("'" + part + "' is not in: " + page()).toStdString());
}

void push(const QString& button) {
    Driver::click(Driver::find<QPushButton>(button));
}

void submitInputs(Driver& user, const std::map<QString, QString>& typed) {
    user.menu({"Run", "Inputs and Steps"});
    for (const auto& [name, numbers] : typed)
        user.type(name, numbers);
    push("runWithInputs");
}

void runWith(Driver& user, const std::map<QString, QString>& typed) {
    submitInputs(user, typed);
    Driver::waitFor([&] { return user.document().debugger().trace() != nullptr; }, "the run");
}

void answerWith(const QString& typed) {
    auto* line = Driver::find<QInputDialog>()->findChild<QLineEdit*>();
    line->selectAll();
    QTest::keyClicks(line, typed);
    QTest::keyClick(line, Qt::Key_Return);
}

} // namespace

class TestDebugging : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void oneClickFindsTheOverflow() {
        Driver user;
        user.openText("g (float[8] x) => (float[8] y) <float big = {1000}> { a = Mul(x, big)  [blow] b = Exp(a)  "
                      "[after] y = Neg(b) }");
        for (QToolButton* button : user.window().findChildren<QToolButton*>())
            if (button->text() == "Find NaN")
                Driver::click(button);
        awaitPage("'blow' (Exp) makes");
        QCOMPARE(user.selected(), "blow");
        QCOMPARE(user.view().overlay().damaged.size(), 2);
        user.menu({"Run", "Save the Node as a Reproducer"});
        user.chooseFile(user.folder / "small.onnx");
        QTRY_VERIFY(std::filesystem::exists(user.folder / "small.inputs.npz"));
    }

    void aNanInALoopOpensAtItsIteration() {
        Driver user;
        user.open(example("loop-nan.onnxtxt"));
        user.menu({"Run", "Find the First NaN or Inf"});
        awaitPage("in the 37th iteration");
        QCOMPARE(user.selected(), "spread");
        QCOMPARE(Driver::find<QLabel>("IterationCaption")->text(), "Iteration 37 of 50");
        QCOMPARE(user.view().overlay().damaged.size(), 1);
        QTest::keyClick(Driver::find<QSlider>("Iteration"), Qt::Key_Left);
        awaitPage("= 0.0707");
        QCOMPARE(user.view().overlay().damaged.size(), 0);

        user.press(Qt::Key_F9);
        user.press(Qt::Key_F10);
        QTRY_COMPARE(Driver::find<QLabel>("IterationCaption")->text(), "Iteration 1 of 50");
        user.press(Qt::Key_F10);
        QTRY_COMPARE(Driver::find<QLabel>("IterationCaption")->text(), "Iteration 2 of 50");
        user.menu({"Run", "Override the Value"});
        answerWith("nan");
        awaitPage("Overridden");
        QTest::keyClick(Driver::find<QSlider>("Iteration"), Qt::Key_Right);
        awaitPage("= 0.578");
    }

    void severalStepsStopAtTheFirstOverflow() {
        Driver user;
        user.openText("g (float[1] x, float[1] state) => (float[1] y, float[1] stateN) { [sum] stateN = Add(x, state)  "
                      "y = Neg(stateN) }");
        user.menu({"Run", "Inputs and Steps"});
        user.type("x", "1e38");
        Driver::find<QSpinBox>("Steps")->selectAll();
        QTest::keyClicks(Driver::find<QSpinBox>("Steps"), "9");
        QCOMPARE(Driver::find<QComboBox>("Feed back to state")->currentText(), "from stateN");
        push("runWithInputs");
        awaitPage("In the 4th of 9 steps: 'sum' (Add) makes 1 Inf");
        QTest::keyClick(Driver::find<QSlider>("Step"), Qt::Key_Left);
        QTRY_COMPARE(Driver::find<QLabel>("StepCaption")->text(), "Step 3 of 9");
        awaitPage("3e+38");
    }

    void anotherRuntimesValuesLeadToTheDivergence() {
        Driver user;
        user.openText(chain);
        const auto number = [](double value) {
            return Datum::of(makeTensor(ElementType::Float32, {1}, std::array{value}));
        };
        writeFiles(planData(user.folder / "dump.npz", {{"x", number(1)}, {"a", number(2)}, {"b", number(5)}}));
        user.menu({"Run", "Compare with Another Runtime's Values"});
        user.chooseFile(user.folder / "dump.npz");
        awaitPage("They first diverge at 'square'");
        QCOMPARE(user.selected(), "square");
    }

    void samplesLeadToTheLayerToBlame() {
        Driver user;
        user.openText(chain);
        writeFiles(planData(user.folder / "all.npz",
                            {{"x", Datum::of(makeTensor(ElementType::Float32, {2, 1}, std::array{2.0, 3.0}))}}));
        user.menu({"Run", "Compare with a File"});
        user.chooseFile(user.folder.save("other.onnx", parse(replaced(chain, "Log(b)", "Sqrt(b)"))->model));
        QTRY_VERIFY(Driver::find<QPushButton>("Over Samples")->isEnabled());
        Driver::find<QPushButton>("Over Samples")->menu()->actions().back()->trigger();
        user.chooseFile(user.folder / "all.npz");
        QTRY_VERIFY(Driver::find<QLabel>("comparison")->text().contains("Most to blame is 'root'"));
        QTRY_COMPARE(Driver::find<ComparisonWindow>()->view(0).overlay().selected.size(), 1);
    }

    void anEdgeShowsSlicesAndExportsItsValue() {
        Driver user;
        user.openText(chain);
        runWith(user, {{"x", "1, 2, 3"}});
        user.clickEdge("b");
        awaitPage("4 to 36");
        push("Export");
        user.chooseFile(user.folder / "b.npy");
        QTRY_VERIFY(std::filesystem::exists(user.folder / "b.npy"));
        QCOMPARE(spell(Datum::of(readNpy(user.folder / "b.npy"))), "4, 16, 36");
        push("Table");
        const QAbstractItemModel* cells = Driver::find<QTableView>("Elements")->model();
        QTRY_COMPARE(cells->rowCount(), 3);
        user.type("Slice", "1:");
        QTRY_COMPARE(cells->index(0, 0).data().toString(), "16");
    }

    void aPictureIsFollowedThroughTheLayers() {
        Driver user;
        user.open(example("resnet50.onnx"));
        user.menu({"View", "Flat"});
        QImage picture(90, 70, QImage::Format_RGB32);
        picture.fill(Qt::darkCyan);
        QVERIFY(picture.save(fromPath(user.folder / "picture.png")));
        user.menu({"Run", "Run on an Image or Array"});
        user.chooseFile(user.folder / "picture.png");
        awaitPage("175 nodes ran");
        user.clickEdge("input");
        QTRY_COMPARE(Driver::find<QLabel>("mapCaption")->text(), "3 channels, as colours");
        user.clickNode("/conv1/Conv");
        QTRY_COMPARE(Driver::find<QLabel>("mapCaption")->text(), "8 maps");
        QTest::keyClick(&user.view(), Qt::Key_Down);
        awaitPage("BatchNormalization makes");
    }

    void inputsThatDoNotFitAreExplained() {
        Driver user;
        user.openText("g (float[2] x) => (float[2] y) { y = Neg(x) }");
        submitInputs(user, {{"x", "1, 2, 3"}});
        QVERIFY_CONTAINS(Driver::find<QLabel>("complaint")->text(), "'x' must be float32 2");
    }

    void aFailureSelectsItsNode() {
        Driver user;
        user.openText("g (float[n] x, float[m] z) => (float[n] y) { a = Relu(x)  [bad] y = Add(a, z) }");
        runWith(user, {{"x", "1, 2"}, {"z", "1, 2, 3"}});
        awaitPage("It reads 'a' (float32 2) and 'z' (float32 3)");
        QCOMPARE(user.selected(), "bad");
        user.menu({"Run", "Reduce the Failing Run"});
        user.chooseFile(user.folder / "small.onnx");
        QTRY_VERIFY(std::filesystem::exists(user.folder / "small.inputs.npz"));
    }

    void theWindowOutlivesItsWorker() {
        Driver user;
        user.openText(chain);
        user.document().apply({"bypass", {{"nodes", std::vector<std::string>{"root"}}}});
        QTRY_VERIFY(user.document().isModified());
        user.document().debugger().configure({}, {.program = "/bin/sh", .arguments = {"-c", "kill -ABRT $$"}});
        user.menu({"Run", "Run"});
        awaitPage("ONNX Runtime crashed");
        user.document().debugger().configure({}, {});
        user.menu({"Run", "Run"});
        awaitPage("3 nodes ran");
    }

    void stepsBreaksAndOverrides() {
        Driver user;
        user.openText(chain);
        runWith(user, {{"x", "0, 3"}});
        user.clickNode("double");
        user.press(Qt::Key_F9);
        user.menu({"Run", "Break on NaN or Inf"});
        user.menu({"Run", "Continue to a Breakpoint"});
        QTRY_VERIFY(Driver::find<QLabel>("stepValues")
                        ->text()
                        .startsWith("Stopped, because it has a breakpoint. → float32 2 · 0 to 6"));
        push("Continue to the next breakpoint");
        QTRY_COMPARE(user.selected(), "root");
        QVERIFY_CONTAINS(Driver::find<QLabel>("stepValues")->text(), "it makes 1 Inf");
        user.menu({"Run", "Override the Value"});
        answerWith("10");
        awaitPage("Overridden");
        user.press(Qt::Key_F8);
        QTRY_VERIFY(Driver::find<QLabel>("stepValues")->text().contains("10 to 16"));
        QVERIFY(!user.document().isModified());
    }

    void aBreakpointGoesWithItsNode() {
        Driver user;
        user.openText(chain);
        user.document().apply({"insert", {{"after", std::string("a")}, {"op", std::string("Abs")}}});
        QTRY_VERIFY(user.document().isModified());
        user.menu({"Run", "Breakpoint"});
        QCOMPARE(user.view().overlay().breakpoints.size(), 1);
        user.press(QKeySequence::Undo);
        QVERIFY(user.document().debugger().breakpoints().empty());
    }

    void coloursFollowTheRunAndItsEdits() {
        Driver user;
        user.openText(chain);
        runWith(user, {{"x", "1, 3"}});
        user.menu({"View", "Colour By", "Colour by range"});
        QTRY_COMPARE(user.view().overlay().highestAmount, 36);
        QCOMPARE(Driver::find<QComboBox>("Colour by")->currentText(), "Colour: range");
        user.document().apply({"replace_node", {{"node", std::string("square")}, {"op", std::string("Add")}}});
        QTRY_COMPARE(user.view().overlay().highestAmount, 12);
    }

    void theProfileGivesTimesAndAnOrder() {
        Driver user;
        user.open(example("resnet50.onnx"));
        user.menu({"Run", "Profile"});
        const QAbstractItemModel* table = Driver::find<QTreeView>("Costs")->model();
        QTRY_VERIFY(table->index(0, 4).data().toString().endsWith('s'));
        QCOMPARE(user.document().viewState().colouring(), Colouring::Time);
        user.menu({"Order", "Runtime Order"});
        QTRY_COMPARE(user.document().orderState().schedule().steps, user.document().debugger().profile()->order);
        user.menu({"Teach", "Timeline"});
        QTRY_COMPARE(Driver::find<QComboBox>("Order to play")->currentText(), "runtime");
    }

    void theStatusBarSaysWhetherAnEditKeptTheResults() {
        Driver user;
        user.openText(chain);
        user.document().apply({"insert", {{"after", std::string("a")}, {"op", std::string("Identity")}}});
        QTRY_VERIFY(user.document().isModified());
        user.press(QKeySequence("Ctrl+K"));
        QCOMPARE(Driver::find<QPushButton>("verdict")->text(), "✓ same results as the opened file");
        user.document().apply({"replace_node", {{"node", std::string("root")}, {"op", std::string("Sqrt")}}});
        QTRY_COMPARE(user.document().history().position(), 2);
        user.menu(
            {"Run", "Compare the Results With", "Step 1: " + toLine(user.document().history().entries()[1].title)});
        QTRY_VERIFY(Driver::find<QPushButton>("verdict")->text().contains("different: 'y' is"));
        push("verdict");
        QTRY_VERIFY(Driver::find<QLabel>("comparison")->text().contains("They first diverge at 'root'"));
    }

    void twoModelsAreLinkedSideBySide() {
        Driver user;
        user.openText(chain);
        const Path other = user.folder.save(
            "other.onnx", parse(replaced(chain, "[root] c = Log(b)", "[extra] e = Exp(b)  [root] c = Log(e)"))->model);
        user.menu({"Run", "Compare with a File"});
        user.chooseFile(other);
        QTRY_COMPARE(Driver::find<QLabel>("comparison")->text(), "1 node added, 0 removed, 0 changed.");
        GraphView& first = Driver::find<ComparisonWindow>()->view(0);
        GraphView& second = Driver::find<ComparisonWindow>()->view(1);
        QTRY_VERIFY(first.isCurrent() && second.isCurrent());
        QCOMPARE(second.overlay().added.size(), 1);
        push("Run Both");
        QTRY_COMPARE(first.overlay().selected.size(), 1);
        QCOMPARE(second.overlay().selected.size(), 1);
        first.zoomBy(0.8);
        QCOMPARE(second.viewport().zoom, first.viewport().zoom);
    }
};

QTEST_MAIN(TestDebugging)
#include "test_debugging.moc"

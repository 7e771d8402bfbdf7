#include "core/graph/address.h"
#include "tests/support/driver.h"
#include "ui/canvas/legend.h"
#include "ui/text.h"

#include <QComboBox>
#include <QInputDialog>
#include <QLineEdit>
#include <QPlainTextEdit>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain = "g (float[2] x) => (float[2] y) { [first] a = Relu(x)  [second] b = Neg(a)  y = Exp(b) }";

void answerWith(const QString& words) {
    auto* dialog = Driver::find<QInputDialog>();
    QWidget* field = dialog->findChild<QPlainTextEdit*>();
    field = field ? field : dialog->findChild<QLineEdit*>();
    QTest::keySequence(field, QKeySequence::SelectAll);
    QTest::keyClicks(field, words);
    Driver::click(dialog->findChildren<QPushButton*>().front());
}

const Box& boxOf(Driver& user, std::string_view node) {
    user.settle();
    return user.view().scene().boxes()[user.view().scene().boxOf(Addresses(user.model()).node(node))];
}

UserMark markOf(Driver& user, std::string_view node) {
    return user.document().marks().of(Addresses(user.model()).node(node));
}

void markInGreen(Driver& user, std::string_view node) {
    user.clickNode(node);
    user.menu({"View", "Marks", "Colour", "Mark in green"});
}

void clickAt(Driver& user, Point point) {
    QTest::mouseClick(&user.view(), Qt::LeftButton, {}, user.view().viewport().toScreen(toQt(point)).toPoint());
}

} // namespace

class TestMarks : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void marksOutlastTheWindowAndLeaveTheModelAlone() {
        Driver user;
        user.openText(chain);
        const Path path = toPath(user.document().path());
        const std::string bytes = contentOf(path);
        markInGreen(user, "#2");
        user.menu({"View", "Marks", "Pin a Note"});
        answerWith("<b>overflows</b>");
        user.menu({"View", "Marks", "Bookmark"});
        answerWith("the end");
        user.clickNode("first");
        user.clickNode("second", Qt::ControlModifier);
        user.menu({"View", "Marks", "Group the Selection"});
        answerWith("Stem");
        QVERIFY(!user.document().hasUnsavedWork());

        user.restart();
        user.open(path);
        QCOMPARE(boxOf(user, "second").title, "Stem");
        QCOMPARE(boxOf(user, "#2").rows.at(0).label, "<b>overflows</b>");
        QCOMPARE(markOf(user, "#2").colour, "green");
        user.menu({"View", "Marks", "Go to a Bookmark", "the end"});
        QCOMPARE(user.document().viewState().selection().nodes, std::vector{Addresses(user.model()).node("#2")});
        user.clickNode("first");
        user.menu({"View", "Marks", "Ungroup"});
        QCOMPARE(boxOf(user, "second").title, "Neg");
        QCOMPARE(contentOf(path), bytes);
        QCOMPARE(user.folder.listing(), "model0.onnx");
    }

    void marksFollowAnEditOnlyOnceItIsSaved() {
        Driver user;
        user.openText(chain);
        const Path path = toPath(user.document().path());
        user.clickNode("first");
        user.menu({"Prune", "Bypass"});
        user.confirm();
        markInGreen(user, "#1");
        const Path saved = user.saveAndReopen();
        QVERIFY(saved != path);
        QCOMPARE(markOf(user, "#1").colour, "green");
        user.open(path);
        QCOMPARE(markOf(user, "#1").colour, "");
        QCOMPARE(markOf(user, "#2").colour, "green");
    }

    void aFileBesideTheModelKeepsMarksOfNodesThatAreGone() {
        Driver user;
        const Path path = user.folder.save("m.onnx", parse(chain)->model);
        const Path marks = user.folder.write(
            "m.onnx.marks.json", replaced("{'netwright_marks': 1, 'nodes': [{'node': 'first', 'op': 'Relu', 'colour': "
                                          "'red'}, {'node': '#2', 'op': 'Conv', 'note': 'of another export'}]}",
                                          "'", "\""));
        user.open(path);
        QCOMPARE(markOf(user, "first").colour, "red");
        QCOMPARE(markOf(user, "#2").note, "");
        markInGreen(user, "second");
        QVERIFY(contentOf(marks).contains("of another export") && contentOf(marks).contains("green"));

        user.menu({"View", "Marks", "Keep Marks Beside the Model"});
        QCOMPARE(user.folder.listing(), "m.onnx");
        user.restart();
        user.open(path);
        QCOMPARE(markOf(user, "second").colour, "green");
    }

    void aFileOfALaterVersionIsNotReplaced() {
        Driver user;
        const std::string later = R"({"netwright_marks": 2, "nodes": []})";
        const Path marks = user.folder.write("m.onnx.marks.json", later);
        user.open(user.folder.save("m.onnx", parse(chain)->model));
        markInGreen(user, "second");
        QVERIFY_CONTAINS(user.answer("OK"), "version 2");
        QCOMPARE(contentOf(marks), later);
    }

    void marksOnAModelWithNoFileAreAskedAbout() {
        Driver user;
        Driver::click(Driver::find<QPushButton>("ResNet-50"));
        markInGreen(user, "/maxpool/MaxPool");
        user.menu({"File", "Close"});
        QVERIFY_CONTAINS(user.answer("Cancel"), "Marks are kept with a model's file");
    }

    void aTableColoursTheGraph() {
        Driver user;
        user.openText(chain);
        user.menu({"View", "Colour By", "Colour by your table"});
        user.chooseFile(user.folder.write("times.csv", "layer,cpu,npu\nfirst,1,10\nsecond,2,20\n"));
        auto* dialog = Driver::find<QInputDialog>();
        QTest::keyClick(dialog->findChild<QComboBox*>(), Qt::Key_Down);
        Driver::click(dialog->findChildren<QPushButton*>().front());
        QCOMPARE(user.view().overlay().highestAmount, 20);
    }

    void theButtonsOfARunStepThroughItAndStayInPlace() {
        Driver user;
        user.open(example("llama-32l.onnx"));
        QCOMPARE(user.view().scene().boxesIn(user.view().visibleArea()).size(), user.view().scene().boxes().size());
        QTest::mouseDClick(&user.view(), Qt::LeftButton, {}, user.placeOf("/model/layers.7/self_attn/Softmax"));
        user.settle();
        const QPoint next =
            user.view().viewport().toScreen(toQt(user.view().steppable()->rowRect(2).centre())).toPoint();
        for (int step = 0; step < 3; ++step) {
            QTest::mouseClick(&user.view(), Qt::LeftButton, {}, next);
            user.settle();
        }
        QCOMPARE(user.view().steppable()->rows[1].label, "4 of 32");
        QCOMPARE(boxOf(user, "/model/layers.3/self_attn/Softmax").title, "Attention");
        QCOMPARE(boxOf(user, "/model/layers.0/self_attn/Softmax").title, "Decoder layer × 3");
    }

    void aClickInTheMiddleOfANodePicksItAtAnyZoom() {
        Driver user;
        user.openText(R"(g (float[1,1,4] x) => (float[1,2,3] y) <float[2,1,2] w = {1, 2, 3, 4}, float[2] b = {0, 1}> {
            [conv] y = Conv(x, w, b) })");
        for (const double zoom : {0.3, 0.59, 0.61, 1.0, 2.0}) {
            user.document().viewState().select({});
            user.view().zoomBy(zoom / user.view().viewport().zoom);
            clickAt(user, boxOf(user, "conv").rect.centre());
            QCOMPARE(user.selected(), "conv");
        }
    }

    void extractingInASubgraphPreviewsWhatIsKept() {
        Driver user;
        user.openText(
            R"(g (float[2] x, bool c) => (float[2] y) { [choice] y = If(c) <then_branch = t () => (float[2] u) {
            [kept] s = Exp(x)  [dropped] u = Neg(s) }, else_branch = e () => (float[2] v) { v = Abs(x) }> })");
        user.document().viewState().reveal(user.model().node(Addresses(user.model()).node("kept")).graph, {});
        user.clickNode("kept");
        user.menu({"Prune", "Extract to New Tab"});
        user.dialog();
        QVERIFY(!user.view().overlay().removed.contains(Addresses(user.model()).node("kept")));
        QVERIFY(user.view().overlay().removed.contains(Addresses(user.model()).node("dropped")));
    }

    void helpHasALegend() {
        Driver user;
        user.menu({"Help", "Colours and Marks"});
        const auto labels = Driver::find<Legend>()->findChildren<QLabel*>();
        QVERIFY(std::ranges::any_of(labels, [](const QLabel* label) { return label->text() == "A breakpoint."; }));
    }
};

QTEST_MAIN(TestMarks)
#include "test_marks.moc"

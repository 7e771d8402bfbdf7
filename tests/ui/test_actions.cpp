#include "core/formats/open.h"
#include "tests/support/driver.h"
#include "tests/support/runtime.h"
#include "ui/widgets/row_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QListWidget>
#include <QTextBrowser>
#include <QToolButton>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string forked = R"(g (float[2] x) => (float[2] y, float[2] z) <float[2] w = {2, 3}, float[2] idle = {1, 1}> {
    [two] k = Constant<value = float {2}>()  [left] a = Mul(x, k)  [right] b = Mul(x, w)  [squash] c = Tanh(a)
    [sum] y = Add(c, b)  [extra] z = Exp(y)  [dead] d = Add(b, idle) })";

} // namespace

/// The five actions, each through its menu and dialog.
class TestActions : public QObject {
    Q_OBJECT

    /// Undoes the last edit, redoes it, saves and reopens, and checks the model at each point.
    static void undoSaveAndReopen(Driver& user, const std::string& result) {
        QCOMPARE(dump(user.model()), result);
        const std::string before =
            bytesOf(user.document().history().entries()[user.document().history().position() - 1].version->model);
        user.menu({"Edit", "Undo"});
        QVERIFY(bytesOf(user.model()) == before);
        user.menu({"Edit", "Redo"});
        QVERIFY(user.document().isModified());
        const Path saved = user.saveAndReopen();
        QCOMPARE(dump(user.model()), result);
        QVERIFY(!run(saved).empty());
    }

    static QString inspector() { return Driver::find<QTextBrowser>("Inspector")->toPlainText(); }

private Q_SLOTS:
    void sortOrder() {
        Driver user;
        user.openText(forked);
        user.clickNode("right");
        user.menu({"Order", "Set Priority"});
        user.type("priority", "-1");
        user.confirm();
        user.menu({"Order", "Priority Order"});
        user.settle();
        QCOMPARE(namesOf(user.model(), user.document().orderState().schedule().steps),
                 "right two left squash sum extra dead");
        Driver::click(Driver::find<QCheckBox>("hideConstants"));
        user.settle();
        QCOMPARE(user.view().overlay().steps.at(Addresses(user.model()).node("left")), 2);
        QVERIFY(user.entry("Order", "Hide Constants")->isChecked());

        auto* steps = Driver::find<RowView>("Steps");
        QTest::mouseClick(steps->viewport(), Qt::LeftButton, {},
                          steps->visualRect(steps->model()->index(2, 0)).center());
        QCOMPARE(user.selected(), "squash");
        user.clickNode("sum");
        QCOMPARE(steps->currentIndex().row(), 3);

        user.menu({"Order", "Store Order in Model"});
        user.confirm();
        undoSaveAndReopen(
            user, "x → y,z: b=Mul(x,w) k=Constant() a=Mul(x,k) c=Tanh(a) y=Add(c,b) z=Exp(y) d=Add(b,idle) | w,idle");
    }

    void sortingACycleShowsIt() {
        Driver user;
        user.open(example("broken.onnxtxt"));
        user.menu({"Order", "File Order"});
        user.settle();
        QCOMPARE(user.selected(), "mix squash feed_back");
        QCOMPARE(user.view().overlay().onCycle.size(), 3U);
        QVERIFY_CONTAINS(user.document().orderState().orderRefusal(), "cycle");
    }

    void pruning() {
        Driver user;
        user.openText(forked);
        user.menu({"Prune", "Prune Unused"});
        QCOMPARE(user.outcome(), "Removes 1 node and 1 weight (8 bytes).\nParameters: 4 → 2 (-50%).");
        QCOMPARE(user.view().overlay().removed, std::unordered_set{Addresses(user.model()).node("dead")});
        QVERIFY(!user.document().isModified());
        user.confirm();

        user.menu({"Prune", "Keep What Outputs Need"});
        auto* outputs = Driver::find<QListWidget>("outputs");
        const QRect row = outputs->visualItemRect(outputs->item(0));
        QTest::mouseClick(outputs->viewport(), Qt::LeftButton, {}, {row.left() + 11, row.center().y()});
        QVERIFY_CONTAINS(user.outcome(), "Outputs become: y (float32 2)");
        user.confirm();
        undoSaveAndReopen(user, "x → y: k=Constant() a=Mul(x,k) b=Mul(x,w) c=Tanh(a) y=Add(c,b) | w");

        user.clickNode("left");
        user.menu({"Prune", "Bypass"});
        user.confirm();
        user.clickNode("right");
        user.press(Qt::Key_Delete);
        user.confirm();
        undoSaveAndReopen(user, "x,b → y: c=Tanh(x) y=Add(c,b)");
    }

    void replacingAnOperatorAndAValue() {
        Driver user;
        user.openText(
            "g (float[2] x) => (float[2] y) { [first] a = Relu(x)  [second] b = Neg(a)  [third] y = Add(b, a) }");
        user.clickNode("first");
        user.menu({"Replace", "Replace Operator"});
        user.type("op", "gelu");
        QVERIFY_CONTAINS(user.outcome(), "needs opset 20");
        user.type("op", "leaky");
        user.type("attribute alpha", "3");
        user.confirm();

        user.clickEdge("b");
        user.menu({"Replace", "Replace Value"});
        user.dialog();
        user.clickEdge("x");
        user.confirm();

        user.clickEdge("a");
        user.menu({"Edit", "Insert Node"});
        user.type("op", "Sin");
        user.confirm();
        user.clickEdge("x");
        user.menu({"Edit", "Rename Value"});
        user.type("to", "image");
        user.confirm();
        undoSaveAndReopen(user, "image → y: a=LeakyRelu(image) a_sin=Sin(a) b=Neg(a_sin) y=Add(image,a_sin)");
        QVERIFY(computeTheSame(
            user.model(),
            parse("g (float[2] x) => (float[2] y) { a = LeakyRelu<alpha = 3.0>(x)  s = Sin(a)  y = Add(x, s) }")
                ->model));
    }

    void replacingARegion() {
        Driver user;
        user.openText(forked);
        user.clickNode("left");
        user.clickNode("squash", Qt::ControlModifier);
        user.menu({"Replace", "Replace Region with Nodes"});
        user.type("Operator 1", "Cos");
        user.confirm();

        user.clickNode("extra");
        user.menu({"Replace", "Replace Region with a Model"});
        user.type("model", QString::fromStdString(user.folder.save(
                               "part.onnx", parse("g (float[2] p) => (float[2] q) { q = Abs(p) }")->model)));
        user.confirm();
        undoSaveAndReopen(user, "x → y,z: b=Mul(x,w) c=Cos(x) y=Add(c,b) z=Abs(y) d=Add(b,idle) | w,idle");
    }

    void selectingAndExtracting() {
        Driver user;
        user.openText(forked);
        user.clickNode("left");
        user.clickNode("sum", Qt::ControlModifier);
        QTRY_VERIFY(inspector().contains("A path leaves the selection and comes back"));
        user.menu({"Select", "Everything Between"});
        QCOMPARE(user.selected(), "left squash sum");
        QTRY_VERIFY(!inspector().contains("comes back"));
        for (const char* part : {"Enters (2)", "from Mul", "Leaves (1)", "to the graph's output, Exp"})
            QVERIFY_CONTAINS(inspector(), part);

        user.menu({"Prune", "Extract to New Tab"});
        user.confirm();
        QCOMPARE(user.workspace().count(), 2);
        undoSaveAndReopen(user, "b,x → y: k=Constant() a=Mul(x,k) c=Tanh(a) y=Add(c,b)");
        QVERIFY(!user.workspace().hasUnsavedWork());
    }

    void waysToSelect() {
        Driver user;
        user.openText(forked);
        user.drag(user.placeOf("left") - QPoint(3, 20), user.placeOf("squash") + QPoint(3, 0), Qt::ShiftModifier);
        QCOMPARE(user.selected(), "left squash");
        user.menu({"Select", "Add Consumers"});
        QCOMPARE(user.selected(), "left squash sum");
        user.menu({"Select", "Add Producers"});
        QCOMPARE(user.selected(), "left right squash sum");
        user.clickNode("right");
        user.menu({"Select", "All Descendants"});
        QCOMPARE(user.selected(), "right sum extra dead");
        user.clickNode("squash");
        user.menu({"Select", "All Ancestors"});
        QCOMPARE(user.selected(), "left squash");

        user.clickNode("extra");
        user.menu({"Select", "By Operator Type"});
        auto* types = Driver::find<QListWidget>("Operator types");
        types->setCurrentItem(types->findItems("Mul", Qt::MatchExactly).front());
        QTest::keyClick(types, Qt::Key_Space);
        QTest::keyClick(types, Qt::Key_Return);
        QCOMPARE(user.selected(), "left right");
    }

    void joining() {
        Driver user;
        user.openText("g (float[2] a, float[2] b) => (float[2] y) { y = Sub(a, b) }");
        user.menu({"Join", "Join Models"});
        Driver::click(Driver::find<QPushButton>("addModels"));
        user.chooseFile(user.folder.save(
            "old.onnx", parse(R"(<ir_version: 6, opset_import: ["" : 11]> g (float[1,2] x) => (float[2] p, int64[2] s) {
            p = Squeeze<axes = [0]>(x)  s = Shape(x) })")
                            ->model));
        Driver::click(Driver::find<QToolButton>("Move earlier: g2"));
        QVERIFY_CONTAINS(user.outcome(), "'g2_b' is float32 2, but the output 'g1_s'");
        QString shown;
        for (const QLabel* label : user.dialog().findChildren<QLabel*>())
            shown += label->text() + "\n";
        QVERIFY_CONTAINS(shown, "opset 11 → 18");
        QVERIFY_CONTAINS(shown, "Does not fit");

        QTest::keyClick(Driver::find<QComboBox>("Source of g2_b"), Qt::Key_Up);
        QTest::keyClick(Driver::find<QComboBox>("Source of g2_a"), Qt::Key_Up);
        user.confirm();
        QCOMPARE(user.model().node(user.model().graph(user.model().root).nodes.back()).inputs.back(),
                 Addresses(user.model()).value("g1_p"));
        QVERIFY(dump(user.model()).starts_with("g1_x,g2_a → g2_y:"));
        undoSaveAndReopen(user, dump(user.model()));
    }
};

QTEST_MAIN(TestActions)
#include "test_actions.moc"

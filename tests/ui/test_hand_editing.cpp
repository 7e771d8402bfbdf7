#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "tests/support/driver.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QTableView>

using namespace netwright;
using namespace netwright::test;

namespace {

void typeInto(const char* line, const QString& keys) {
    QTest::keyClicks(Driver::find<QLineEdit>(line), keys);
}

void tick(const char* box) {
    auto* found = Driver::find<QCheckBox>(box);
    QTest::mouseClick(found, Qt::LeftButton, {}, {6, found->height() / 2});
}

} // namespace

class TestHandEditing : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void simplifySaysWhatEachPassWouldRemove() {
        Driver user;
        user.openText(
            "g (float[2] x) => (float[2] y) { [copy] a = Identity(x)  [dead] d = Exp(x)  [last] y = Neg(a) }");
        user.menu({"Prune", "Simplify"});
        user.dialog();
        QCOMPARE(Driver::find<QLabel>("identities effect")->text(), "removes 1 node");
        QCOMPARE(namesOf(user.model(), user.document().viewState().preview().removed), "copy dead");
        tick("unused");
        user.dialog();
        QCOMPARE(Driver::find<QLabel>("unused effect")->text(), "");
        user.confirm();
        QCOMPARE(dump(user.model()), "x → y: d=Exp(x) y=Neg(x)");
    }

    void addNodeHasAFieldForEachInputAndSelectsTheNode() {
        Driver user;
        user.openText("g (float[6] x) => (float[6] y) { [last] y = Neg(x) }");
        user.clickNode("last");
        user.menu({"Edit", "Add Node"});
        typeInto("op", "Slice");
        QCOMPARE(Driver::find<QLineEdit>("input data")->text(), "y");
        typeInto("input starts", "1");
        typeInto("input ends", "[4]");
        user.confirm();
        QCOMPARE(user.selected(), "Slice");
        QCOMPARE(typeOf(user.document().version(), "slice"), "float32 3");
    }

    void aSharedConstantChangesOnlyForTheNodeThatItWasOpenedFrom() {
        Driver user;
        user.openText(
            "g (float[1] x) => (float[1] y) <float[1] k = {2}> { [first] t = Mul(x, k)  [last] y = Add(t, k) }");
        const Box& box = user.view().scene().boxes()[user.view().scene().boxOf(Addresses(user.model()).node("last"))];
        const QPoint row =
            user.placeOf("last") + QPoint(0, static_cast<int>(box.rect.height / 2 * user.view().viewport().zoom));
        QTest::mouseDClick(&user.view(), Qt::LeftButton, {}, row);
        QCOMPARE(Driver::find<QLabel>("otherReaders")->text(), "It is also read by 'first' (Mul).");
        QVERIFY(Driver::find<QCheckBox>("onlyThisNode")->isChecked());
        auto* table = Driver::find<QTableView>("Elements");
        QTRY_COMPARE(table->model()->rowCount(), 1);
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(0, 0)).center());
        QTest::keyClick(table, Qt::Key_7);
        QTest::keyClick(table->findChild<QLineEdit*>(), Qt::Key_Return);
        QTRY_VERIFY(Driver::find<QPushButton>("Apply")->isEnabled());
        Driver::click(Driver::find<QPushButton>("Apply"));
        QTRY_VERIFY(user.document().isModified());
        const auto numberAt = [&](const char* node) {
            return constantOf(user.model(), user.model().node(Addresses(user.model()).node(node)).inputs[1])
                ->numbers(1)
                ->front();
        };
        QCOMPARE(numberAt("first"), 2);
        QCOMPARE(numberAt("last"), 7);
    }

    void eachDimensionHasALine() {
        Driver user;
        user.openText("g (float[N,T] x, float[N] z) => (float[N,T] y) { y = Neg(x) }");
        user.menu({"Model", "Set Dimensions"});
        typeInto("N", "4");
        user.confirm();
        QCOMPARE(typeOf(user.document().version(), "z"), "float32 4");

        user.press(QKeySequence::Find);
        typeInto("search", "Neg");
        QTest::keyClick(Driver::find<QLineEdit>("search"), Qt::Key_Z, Qt::ControlModifier);
        QTRY_COMPARE(typeOf(user.document().version(), "z"), "float32 N");
    }

    void thePaletteRunsTheClosestTitle() {
        Driver user;
        user.openText("g (float[1,2] x) => (float[1,2] y) <float[2,2] w = {1, 2, 3, 4}> { [layer] a = MatMul(x, w)  y "
                      "= MatMul(a, w) }");
        user.clickNode("layer");
        user.press(QKeySequence("Ctrl+Shift+P"));
        QWidget* line = QApplication::activePopupWidget()->findChild<QLineEdit*>();
        QTest::keyClicks(line, "Prune a Layer");
        QTest::keyClick(line, Qt::Key_Return);
        QCOMPARE(user.dialog().windowTitle(), "Prune a Layer's Weakest Channels");
    }
};

QTEST_MAIN(TestHandEditing)
#include "test_hand_editing.moc"

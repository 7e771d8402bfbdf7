#include "tests/support/driver.h"

#include <QComboBox>
#include <QInputDialog>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTextBlock>

using namespace netwright;
using namespace netwright::test;

namespace {

void openCode(Driver& user) {
    user.openText(R"(g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> {
        [wave] a = Sin(x)  [bend] b = Tanh(a)  [fork] c = Mul(b, a)  [join] d = Add(c, b)  [scale] e = Mul(d, w) [last] y = Sub(e, d) })");
    user.menu({"Model", "PyTorch Code"});
}

QPlainTextEdit* source() {
    return Driver::find<QPlainTextEdit>("PyTorch source");
}

void waitForCode(const QString& part, bool isThere = true) {
    Driver::waitFor([&] { return source()->toPlainText().contains(part) == isThere; }, qPrintable(part));
}

QString markedLine() {
    return source()->extraSelections().isEmpty() ? "" : source()->extraSelections().back().cursor.block().text();
}

} // namespace

class TestCode : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void linesAndNodesSelectEachOther() {
        Driver user;
        openCode(user);
        const QTextCursor line = source()->document()->find("tanh");
        QTest::mouseClick(source()->viewport(), Qt::LeftButton, {}, source()->cursorRect(line).center());
        QCOMPARE(user.selected(), "bend");
        user.clickNode("wave");
        QVERIFY_CONTAINS(markedLine(), "sin");
    }

    void itFollowsEditsAndTheTimeline() {
        Driver user;
        openCode(user);
        waitForCode("tanh");
        user.clickNode("bend");
        user.menu({"Prune", "Bypass"});
        user.confirm();
        waitForCode("tanh", false);
        user.press(QKeySequence::Undo);
        waitForCode("tanh");
        user.menu({"Teach", "Timeline"});
        QTRY_COMPARE(Driver::find<QLabel>("counter")->text(), "Step 0 of 6");
        user.menu({"Teach", "Step Forward"});
        QTRY_VERIFY(markedLine().contains("sin"));
        user.menu({"Teach", "Step Forward"});
        QTRY_VERIFY(markedLine().contains("tanh"));
    }

    void itShowsTheSelectionAlone() {
        Driver user;
        openCode(user);
        user.clickNode("bend");
        QTest::keyClick(Driver::find<QComboBox>("What the code is of"), Qt::Key_Down);
        waitForCode("sin", false);
        QVERIFY_CONTAINS(source()->toPlainText(), "tanh");
    }

    void aDeviceIsAssignedAndTheScriptSaved() {
        Driver user;
        openCode(user);
        user.clickNode("scale");
        user.menu({"Model", "PyTorch Devices", "Assign a Device"});
        QTest::keyClick(Driver::find<QInputDialog>(), Qt::Key_Return);
        waitForCode(R"(.to("cuda:0"))");
        user.menu({"File", "Export as PyTorch"});
        user.chooseFile(user.folder / "net.py");
        QTRY_VERIFY(std::filesystem::exists(user.folder / "net.py"));
        QCOMPARE(QString::fromStdString(contentOf(user.folder / "net.py")), source()->toPlainText());
        QVERIFY(std::filesystem::exists(user.folder / "net.safetensors"));
    }

    void itSaysWhatCannotBeWritten() {
        Driver user;
        user.openText("g (float[1,4,1] x) => (y) { y = DFT(x) }");
        user.menu({"Model", "PyTorch Code"});
        QTRY_VERIFY(Driver::find<QLabel>("About the code")->text().contains("DFT"));
    }
};

QTEST_MAIN(TestCode)
#include "test_code.moc"

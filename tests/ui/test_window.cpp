#include "tests/support/driver.h"
#include "ui/panels/outline_panel.h"
#include "ui/settings.h"
#include "ui/theme.h"

#include <QAbstractItemModelTester>
#include <QDockWidget>
#include <QLineEdit>
#include <QTextBrowser>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain =
    "g (float[2] x) => (float[2] y) { [first] a = Relu(x)  [second] b = Neg(a)  [third] y = Exp(b) }";

QString inspector() {
    return Driver::find<QTextBrowser>("Inspector")->toPlainText();
}

void bypass(Driver& user, std::string_view node) {
    user.clickNode(node);
    user.menu({"Prune", "Bypass"});
    user.confirm();
}

} // namespace

class TestWindow : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anExampleOpensFromTheStartPageAndIsNeverSavedOver() {
        Driver user;
        QVERIFY(!user.entry("File", "Save")->isEnabled());
        Driver::click(Driver::find<QPushButton>("Loops and branches"));
        user.settle();
        QVERIFY(user.view().isVisible() && !user.view().scene().boxes().empty());
        QCOMPARE(user.document().path(), "");
        user.menu({"File", "Close"});
        QVERIFY(Driver::find<QPushButton>("ResNet-50")->isEnabled());
    }

    void aPannedFrameLooksLikeAFreshOne() {
        Driver user;
        user.open(example("resnet50.onnx"));
        const QImage before = user.view().grab().toImage();
        user.drag({30, 300}, {67, 120});
        const QImage panned = user.view().grab().toImage();
        user.view().setOverlay(user.view().overlay());
        const QImage fresh = user.view().grab().toImage();
        QVERIFY(fresh != before);
        int differing = 0;
        for (int y = 0; y < fresh.height(); ++y)
            for (int x = 0; x < fresh.width(); ++x)
                differing += std::abs(qGray(fresh.pixel(x, y)) - qGray(panned.pixel(x, y))) > 60 ? 1 : 0;
        QCOMPARE_LT(differing, 20);
    }

    void aBadFileGetsAMessageAndNoTab() {
        Driver user;
        user.menu({"File", "Open"});
        user.chooseFile(user.folder.write("page.onnx", "<!DOCTYPE html><html></html>"));
        QVERIFY_CONTAINS(user.answer("OK"), "HTML");
        QCOMPARE(user.workspace().count(), 0);
    }

    void anActionThatDoesNotApplySaysWhy() {
        Driver user;
        user.openText(chain);
        const QAction* replace = user.entry("Replace", "Replace Operator");
        QVERIFY(!replace->isEnabled());
        QVERIFY_CONTAINS(replace->toolTip(), "Select exactly one node");
        user.clickNode("first");
        QVERIFY(replace->isEnabled());
    }

    void theInspectorDescribesANodeInPlainText() {
        Driver user;
        user.openText(
            R"(g (float[1,1,4] x) => (float[1,2,3] y) <float[2,1,2] w = {1, 2, 3, 4}> { ["<b>conv</b>"] y = Conv<strides = [1]>(x, w) })");
        user.clickNode("#0");
        QTRY_VERIFY(inspector().contains("<b>conv</b>"));
        for (const char* part :
             {"strides", "W: w", "float32 2×1×2 · weight", "float32 1×2×3", "The convolution operator"})
            QVERIFY_CONTAINS(inspector(), part);
    }

    void panningAndZooming() {
        Driver user;
        user.open(example("resnet50.onnx"));
        const Viewport start = user.view().viewport();
        user.drag({30, 400}, {30, 300});
        QCOMPARE(user.view().viewport().origin, start.origin + QPointF(0, 100 / start.zoom));

        const QPointF pointer(200, 250);
        const QPointF under = user.view().viewport().toScene(pointer);
        QWheelEvent wheel(pointer, user.view().mapToGlobal(pointer), {}, {0, 240}, {}, Qt::ControlModifier,
                          Qt::NoScrollPhase, false);
        QApplication::sendEvent(&user.view(), &wheel);
        QCOMPARE_GT(user.view().viewport().zoom, start.zoom);
        QCOMPARE(user.view().viewport().toScene(pointer), under);

        user.menu({"View", "Zoom", "Fit the Graph"});
        QCOMPARE(user.view().scene().boxesIn(user.view().visibleArea()).size(), user.view().scene().boxes().size());
    }

    void anEditKeepsWhatIsInViewInPlace() {
        Driver user;
        user.open(example("resnet50.onnx"));
        user.menu({"View", "Flat"});
        bypass(user, "/relu/Relu");
        const QPoint before = user.placeOf("/layer3/layer3.2/conv2/Conv");
        user.press(QKeySequence::Undo);
        QCOMPARE(user.placeOf("/layer3/layer3.2/conv2/Conv"), before);
        QVERIFY(!user.document().isModified());
    }

    void groupsOpenInPlaceAndAreEditedAsAWhole() {
        Driver user;
        user.open(example("resnet50.onnx"));
        const std::string inside = "/layer1/layer1.1/conv2/Conv";
        const auto titleAround = [&] {
            return user.view().scene().boxes()[user.view().scene().boxOf(Addresses(user.model()).node(inside))].title;
        };
        QTest::mouseDClick(&user.view(), Qt::LeftButton, {}, user.placeOf(inside));
        user.settle();
        user.press(Qt::Key_Period);
        user.settle();
        const Box& layer = *user.view().steppable();
        QTest::mouseClick(&user.view(), Qt::LeftButton, {},
                          user.view().viewport().toScreen({layer.rect.x + 50, layer.rect.y + 12}).toPoint());
        QCOMPARE(titleAround(), "Conv");
        QTRY_VERIFY(inspector().contains("10 nodes") && inspector().contains("Enters (1)"));
        user.press(Qt::Key_BracketLeft);
        user.settle();
        QCOMPARE(titleAround(), "Residual bottleneck × 3");

        user.menu({"Prune", "Bypass"});
        user.confirm();
        QCOMPARE(user.model().allNodes().size(), 165U);
        QVERIFY(user.document().version()->analysis.problems.empty());
    }

    void aSearchOpensGroupsAndBackReturns() {
        Driver user;
        user.open(example("llama-32l.onnx"));
        const std::size_t closed = user.view().scene().boxes().size();
        const QPointF origin = user.view().viewport().origin;
        user.press(QKeySequence::Find);
        QTest::keyClicks(QApplication::focusWidget(), "op:softmax scope:layers.20");
        QTRY_COMPARE(user.selected(), "/model/layers.20/self_attn/Softmax");
        user.settle();
        const Box& box = user.view()
                             .scene()
                             .boxes()[user.view().scene().boxOf(user.document().viewState().selection().nodes.front())];
        QCOMPARE(box.title, "Softmax");
        QVERIFY(box.rect.touches(user.view().visibleArea()));

        user.menu({"View", "Back"});
        user.settle();
        QCOMPARE(user.view().scene().boxes().size(), closed);
        QCOMPARE(user.view().viewport().origin, origin);
    }

    void aBodyIsEditedWhereItIsOpen() {
        Driver user;
        user.openText(
            R"(g (float[2] x, bool c) => (float[2] y) { [choice] y = If(c) <then_branch = t () => (float[2] u) {
            [inner] s = Exp(x)  u = Neg(s) }, else_branch = e () => (float[2] v) { v = Abs(x) }> })");
        user.clickNode("choice");
        user.menu({"View", "Groups", "Close the Group"});
        user.settle();
        user.menu({"View", "Groups", "Open in Place"});
        bypass(user, "inner");
        QCOMPARE(user.document().viewState().graph(), user.model().root);
        QCOMPARE(dump(user.model()), "x,c → y: y=If(c){→ u: u=Neg(x)}{→ v: v=Abs(x)}");
    }

    void thePaletteRunsACommandAndTheMinimapMoves() {
        Driver user;
        user.open(example("resnet50.onnx"));
        user.menu({"View", "Flat"});
        user.settle();
        auto* minimap = Driver::find<Minimap>();
        QTest::mouseClick(minimap, Qt::LeftButton, {}, minimap->rect().center());
        QVERIFY(user.view().visibleArea().touches(Rect::around(user.view().scene().bounds().centre())));

        user.clickNode("/maxpool/MaxPool");
        user.menu({"Edit", "Commands"});
        user.type("Command", "trace up");
        QTest::keyClick(Driver::find<QLineEdit>("Command"), Qt::Key_Return);
        user.settle();
        QCOMPARE(namesOf(user.model(), user.document().viewState().viewOptions().focus),
                 "/conv1/Conv /bn1/BatchNormalization /relu/Relu /maxpool/MaxPool");
    }

    void arrowsWalkAlongEdges() {
        Driver user;
        user.openText(chain);
        user.clickNode("first");
        QTest::keyClick(&user.view(), Qt::Key_Down);
        QCOMPARE(user.selected(), "second");
        QTest::keyClick(&user.view(), Qt::Key_Down, Qt::ShiftModifier);
        QCOMPARE(user.selected(), "second third");
    }

    void findingStepsIntoBodiesAndOut() {
        Driver user;
        user.openText(R"(g (float[2] x, bool c) => (float[2] y) { [call] a = local.Block(x)
            [choice] y = If(c) <then_branch = t () => (float[2] u) { [needle] u = Exp(a) }, else_branch = e () => (float[2] v) { v = Neg(a) }> }
            <domain: "local", opset_import: ["" : 18]> Block (p) => (q) { [needle2] q = Abs(p) })");
        user.press(QKeySequence::Find);
        QTest::keyClicks(QApplication::focusWidget(), "needle");
        QTRY_COMPARE(user.selected(), "needle");
        QCOMPARE(Driver::find<QLabel>("matchCount")->text(), "1 of 2");
        QCOMPARE(titleOf(user.model(), user.document().viewState().graph()), "then_branch");
        user.menu({"View", "Step Out"});
        QCOMPARE(user.selected(), "choice");

        QTest::mouseDClick(&user.view(), Qt::LeftButton, {}, user.placeOf("call"));
        user.settle();
        QCOMPARE(titleOf(user.model(), user.document().viewState().graph()), "Block");
        QCOMPARE(user.view().scene().boxes().size(), 3U);
    }

    void theOutlineAndTheHistoryAreLinkedToTheModel() {
        Driver user;
        user.openText(chain);
        auto* outline = Driver::find<RowView>("Outline");
        const QAbstractItemModelTester tester(outline->model());
        QTRY_COMPARE(outline->model()->rowCount(), 5);
        QTest::mouseClick(outline->viewport(), Qt::LeftButton, {},
                          outline->visualRect(outline->model()->index(2, 0)).center());
        QCOMPARE(user.selected(), "second");
        bypass(user, "second");
        QTRY_COMPARE(outline->model()->rowCount(), 4);

        user.window().dockOf(PanelId::History)->raise();
        auto* history = Driver::find<RowView>("History");
        QCOMPARE(history->model()->index(1, 0).data().toString(), "Bypass: second");
        QTest::mouseClick(history->viewport(), Qt::LeftButton, {},
                          history->visualRect(history->model()->index(0, 0)).center());
        QCOMPARE(user.model().allNodes().size(), 3U);
    }

    void aHandEditMayBreakTheModelAndSavingThenAsks() {
        Driver user;
        user.openText(chain);
        const Path path = user.document().path().toStdString();
        const std::string original = contentOf(path);
        user.clickNode("second");
        user.menu({"Replace", "Replace Operator"});
        user.type("op", "MatMul");
        QVERIFY_CONTAINS(user.dialog().findChild<QLabel*>("newProblems")->text(), "MatMul takes 2 inputs");
        user.confirm();
        Driver::click(Driver::find<QPushButton>("validity"));
        QVERIFY_CONTAINS(Driver::find<QTextBrowser>("Problems")->toPlainText(), "'second' (MatMul)");

        user.menu({"File", "Save"});
        QVERIFY_CONTAINS(user.answer("Cancel"), "1 problem");
        QCOMPARE(contentOf(path), original);
        user.menu({"File", "Save"});
        user.answer("Save Anyway");
        QTRY_VERIFY(!user.document().isModified());
        QVERIFY(contentOf(path).contains("MatMul"));
    }

    void closingAsksAboutUnsavedWork() {
        Driver user;
        user.openText(chain);
        const Path path = user.document().path().toStdString();
        bypass(user, "second");
        user.menu({"File", "Close"});
        QVERIFY_CONTAINS(user.answer("Cancel"), "Save the changes to model0.onnx");
        QVERIFY(user.document().isModified());

        user.openText(chain);
        bypass(user, "first");
        user.menu({"File", "Quit"});
        user.answer("Save");
        QVERIFY_CONTAINS(user.answer("Don't Save"), "model1.onnx");
        QTRY_VERIFY(!user.window().isVisible());
        QVERIFY(!contentOf(path).contains("Neg"));
        QVERIFY(contentOf(user.folder / "model1.onnx").contains("Relu"));
    }

    void aFailedSaveKeepsTheEdits() {
        Driver user;
        user.open(user.folder.save("gone/m.onnx", parse(chain)->model));
        bypass(user, "second");
        std::filesystem::remove_all(user.folder / "gone");
        user.menu({"File", "Save"});
        QVERIFY_CONTAINS(user.answer("OK"), "folder does not exist");
        QVERIFY(user.document().isModified());
    }

    void theThemeChangesAndIsRemembered() {
        Driver user;
        user.openText(chain);
        user.menu({"View", "Theme", "Dark"});
        QCOMPARE(user.view().grab().toImage().pixelColor(2, 2), Theme::dark().canvas);
        QCOMPARE(settings::theme(), "dark");
        user.menu({"View", "Theme", "Light"});
        QCOMPARE(user.view().grab().toImage().pixelColor(2, 2), Theme::light().canvas);
    }
};

QTEST_MAIN(TestWindow)
#include "test_window.moc"

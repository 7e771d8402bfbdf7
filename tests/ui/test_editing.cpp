#include "core/edits/catalogue.h"
#include "core/formats/npy.h"
#include "core/formats/open.h"
#include "core/graph/dialect.h"
#include "tests/support/driver.h"
#include "tests/support/runtime.h"
#include "ui/canvas/operator_drop.h"
#include "ui/tensors/tensor_dialog.h"

#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QTableView>
#include <QTextBrowser>
#include <QTreeView>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain = R"(g (float[n,2] x) => (float[n,2] y) <float[2] w = {2, 3}> {
    [first] a = Elu<alpha = 0.5>(x)  [second] b = Neg(a)  [third] c = Exp(b)  [scale] y = Mul(c, w) })";

QPoint outletOf(Driver& user, std::string_view value) {
    user.settle();
    const Scene& scene = user.view().scene();
    return user.view()
        .viewport()
        .toScreen(toQt(scene.wires()[scene.wireOf(Addresses(user.model()).value(value))].knots.front().at))
        .toPoint();
}

/// Does something that makes an edit in the background, and waits for it.
void edit(Driver& user, const std::function<void()>& act) {
    const VersionPtr before = user.document().version();
    act();
    Driver::waitFor([&] { return user.document().version() != before; }, "the edit");
    user.settle();
}

void drop(Driver& user, const char* op, QPointF position) {
    QMimeData data;
    data.setData(operatorMimeType, op);
    QDragEnterEvent enter(position, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent event(position, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&user.view(), &enter);
    QApplication::sendEvent(&user.view(), &event);
}

/// Clicks a value in the inspector, and types over it.
void typeOver(Driver& user, const QString& shown, const QString& field, const QString& keys) {
    auto* sheet = Driver::find<QTextBrowser>("Inspector");
    Driver::waitFor([&] { return user.document().costCounter().costs() && sheet->toPlainText().contains(shown); },
                    "the page");
    QTextCursor found = sheet->document()->find(shown);
    found.setPosition(found.selectionStart() + 1);
    QTest::mouseClick(sheet->viewport(), Qt::LeftButton, {}, sheet->cursorRect(found).center());
    user.type(field, keys);
    edit(user, [&] { QTest::keyClick(Driver::find<QLineEdit>(field), Qt::Key_Return); });
}

} // namespace

class TestEditing : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aDraggedWireRewires() {
        Driver user;
        user.openText(chain);
        edit(user, [&] { user.drag(outletOf(user, "a"), user.placeOf("third")); });
        QVERIFY(dump(user.model()).contains("c=Exp(a)"));

        // A node with several inputs asks which.
        user.drag(outletOf(user, "x"), user.placeOf("scale") + QPoint(30, 4));
        auto* menu = Driver::find<QMenu>("sockets");
        edit(user, [&] {
            QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(menu->actions().at(1)).center());
        });
        QVERIFY(dump(user.model()).contains("y=Mul(c,x)"));
    }

    void targetsThatWouldCloseACycleOrTakeAnotherTypeAreDimmed() {
        Driver user;
        user.openText("g (float[2] x, bool[2] m) => (float[2] y, bool[2] k) { [up] a = Relu(x)  b = Neg(a)  c = Exp(b) "
                      " [down] y = Sin(c)  [logic] k = Not(m) }");
        const QPoint from = outletOf(user, "b");
        QTest::mousePress(&user.view(), Qt::LeftButton, {}, from);
        QTest::mouseMove(&user.view(), from + QPoint(40, 40));
        const auto isDimmed = [&](const char* node) {
            return user.view().overlay().marksOf(Addresses(user.model()).node(node)).dimmed;
        };
        QVERIFY(isDimmed("up") && isDimmed("logic") && !isDimmed("down"));
        QTest::mouseRelease(&user.view(), Qt::LeftButton, {}, user.placeOf("up"));
        QVERIFY(!isDimmed("up") && !user.document().editJob().isRunning());
    }

    void aDroppedOperatorIsInsertedReplacesOrAsks() {
        Driver user;
        user.openText(chain);
        edit(user, [&] { drop(user, "Abs", outletOf(user, "a") + QPoint(3, 14)); });
        edit(user, [&] { drop(user, "Sin", user.placeOf("third")); });
        QVERIFY(dump(user.model()).contains("a_abs=Abs(a) b=Neg(a_abs) c=Sin(b)"));
        edit(user, [&] { drop(user, "Cos", user.placeOf("third") + QPoint(170, 0)); });
        QVERIFY(dump(user.model()).contains("cos=Cos(c)"));
        drop(user, "Gelu", user.placeOf("second"));
        QVERIFY_CONTAINS(user.outcome(), "needs opset 20");
        user.confirm();
        QVERIFY(dump(user.model()).contains("b=Gelu(a_abs)"));
    }

    void thePaletteInsertsByKeyboard() {
        Driver user;
        user.openText(chain);
        user.clickNode("second");
        user.menu({"Edit", "Operator Palette"});
        user.type("Find an operator", "tanh");
        edit(user, [&] { QTest::keyClick(Driver::find<QLineEdit>("Find an operator"), Qt::Key_Return); });
        QVERIFY(dump(user.model()).contains("b_tanh=Tanh(b)"));
    }

    void theInspectorEditsInPlace() {
        Driver user;
        user.openText(chain);
        user.clickNode("first");
        typeOver(user, "0.5", "alpha", "2");
        typeOver(user, "first", "name", "start");
        const Node& node = user.model().node(Addresses(user.model()).node("start"));
        QCOMPARE(describe(node.attributes.at(0).value), "2");
        user.clickEdge("x");
        typeOver(user, "n, 2", "shape", "7, 2");
        QCOMPARE(typeOf(user.document().version(), "y"), "float32 7×2");
    }

    void nodesArePastedIntoAnotherTab() {
        Driver user;
        user.openText(chain);
        user.clickNode("scale");
        user.press(QKeySequence::Copy);
        user.open(user.folder.save("other.onnx", parse("g (float[n,2] c) => (float[n,2] z) { z = Neg(c) }")->model));
        QTRY_VERIFY(user.entry("Edit", "Paste Nodes")->isEnabled());
        edit(user, [&] { user.press(QKeySequence::Paste); });
        QCOMPARE(dump(user.model()), "c → z: z=Neg(c) y=Mul(c,w) | w");
        QCOMPARE(user.selected(), "scale");
    }

    void aWeightIsViewedEditedAndExported() {
        Driver user;
        user.openText(chain);
        QTest::mouseDClick(&user.view(), Qt::LeftButton, {},
                           user.placeOf("scale") + QPoint(0, static_cast<int>(28 * user.view().viewport().zoom)));
        auto* table = Driver::find<QTableView>("Elements");
        QTRY_COMPARE(table->model()->index(1, 0).data().toString(), "3");
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(1, 0)).center());
        QTest::keyClick(table, Qt::Key_7);
        QTest::keyClick(table->findChild<QLineEdit*>(), Qt::Key_Return);
        QTRY_VERIFY(Driver::find<QPushButton>("Apply")->isEnabled());
        edit(user, [] { Driver::click(Driver::find<QPushButton>("Apply")); });
        QCOMPARE(user.model().value(Addresses(user.model()).value("w")).weight->numbers(2), std::vector({2.0, 7.0}));

        Driver::click(Driver::find<QPushButton>("Export"));
        user.chooseFile(user.folder / "w.npy");
        QTRY_VERIFY(std::filesystem::exists(user.folder / "w.npy"));
        QCOMPARE(readNpy(user.folder / "w.npy")->numbers(2), std::vector({2.0, 7.0}));
        Driver::find<TensorDialog>()->findChild<QTabWidget*>()->setCurrentIndex(1);
        QTRY_VERIFY(Driver::find<QLabel>("remark")->text().startsWith("Mean 4.5"));
    }

    void findAndReplaceStartsFromTheSelection() {
        Driver user;
        user.open(example("resnet50.onnx"));
        user.menu({"View", "Flat"});
        user.clickNode("/relu/Relu");
        user.menu({"Replace", "Find and Replace"});
        QTRY_COMPARE(Driver::find<QLabel>("matches")->text(), "Match 1 of 49");
        user.type("Replace with Operator 1", "Gelu");
        QVERIFY_CONTAINS(user.outcome(), "in 49 places");
        Driver::click(Driver::find<QPushButton>("Next match"));
        Driver::click(Driver::find<QCheckBox>("onlyThis"));
        QVERIFY_CONTAINS(user.outcome(), "in 1 place");
        Driver::click(Driver::find<QCheckBox>("onlyThis"));
        user.confirm();
        QVERIFY(!dump(user.model()).contains("=Relu("));
        QCOMPARE(run(user.saveAndReopen()).size(), 1U);
    }

    void anEditIsAppliedToAllAlikeAndReplayedAsARecipe() {
        Driver user;
        user.open(example("llama-32l.onnx"));
        user.document().viewState().reveal(user.model().root,
                                           {{Addresses(user.model()).node("/model/layers.3/mlp/act_fn/Sigmoid")}});
        user.menu({"Replace", "Replace Operator"});
        user.type("op", "HardSigmoid");
        user.dialog();
        QVERIFY_CONTAINS(Driver::find<QCheckBox>("inAllAlike")->text(), "all 32 alike");
        Driver::click(Driver::find<QCheckBox>("inAllAlike"));
        QVERIFY_CONTAINS(user.outcome(), "Changes 32 nodes");
        user.confirm();
        const std::string result = bytesOf(user.model());
        user.menu({"File", "Save History as a Recipe"});
        user.chooseFile(user.folder / "r.json");
        QTRY_VERIFY(!user.document().editJob().isRunning() && std::filesystem::exists(user.folder / "r.json"));

        user.press(QKeySequence::Undo);
        user.menu({"File", "Apply a Recipe"});
        edit(user, [&] { user.chooseFile(user.folder / "r.json"); });
        QVERIFY(bytesOf(user.model()) == result);
        user.openText(chain);
        user.menu({"File", "Apply a Recipe"});
        user.chooseFile(user.folder / "r.json");
        QVERIFY_CONTAINS(user.answer("OK"), "Step 1 (replace_node)");
        QVERIFY(!user.document().isModified());
    }

    void boundSizesShowOnEdgesAndInCosts() {
        Driver user;
        user.openText("g (float[n,2] x) => (float[n,1] y) <float[2,1] w = {2, 3}> { [first] a = Relu(x)  [product] y = "
                      "MatMul(a, w) }");
        user.menu({"Model", "Dimensions and Costs"});
        user.type("n", "50");
        QTRY_COMPARE(Driver::find<QLabel>("totals")->text(),
                     "In all: 100 MACs, 2 parameters, 600 bytes of activations.");
        user.settle();
        QCOMPARE(user.view().scene().wires().front().label, "50×2");
        auto* table = Driver::find<QTreeView>("Costs");
        QTRY_COMPARE(table->model()->index(0, 1).data().toString(), "100");
        table->sortByColumn(3, Qt::DescendingOrder);
        QCOMPARE(table->model()->index(0, 0).data().toString(), "first");
        for (int step = 0; step < 2; ++step)
            QTest::keyClick(Driver::find<QComboBox>("Colour by"), Qt::Key_Down);
        QCOMPARE(user.view().overlay().highestAmount, 100);
    }

    void aCaffe2NetIsEditedSavedAndConverted() {
        Driver user;
        user.open(Path(SOURCE_FOLDER) / "resources/lessons/overwritten.pbtxt");
        QVERIFY_CONTAINS(user.entry("Deploy", "Convert Opset")->toolTip(), "no place for opsets");
        QCOMPARE(user.view().scene().wires()[user.view().scene().wireOf(Addresses(user.model()).value("a~2"))].label,
                 "a~2");
        user.clickNode("reader");
        user.menu({"Prune", "Bypass"});
        user.confirm();
        user.menu({"File", "Save As"});
        user.chooseFile(user.folder / "edited");
        QTRY_COMPARE(user.folder.listing(), "edited.pb");
        user.menu({"File", "Convert to ONNX"});
        QTRY_COMPARE(user.workspace().count(), 2);
        QCOMPARE(dump(user.model()), "x → y: a~1=Relu(x) a~2=Neg(a~1) y=Add(a~2,a~1)");
    }

    void everyEntryOfTheCatalogueOpensItsForm() {
        Driver user;
        user.openText(
            R"(g (float[1,T,2] x) => (float[1,T,2] y) <float[2] w = {2, 3}> { [scale] a = Mul(x, w)  y = local.F(a) }
                         <domain: "local", opset_import: ["" : 18]> F (p) => (q) { q = Neg(p) })");
        Addresses addresses(user.model());
        for (const Edit& one : catalogue())
            for (const Entry& entry : one.entries) {
                const QString title = QString::fromStdString(plainTitleOf(entry));
                if (!whyNot(one, *user.model().dialect).empty()) {
                    QVERIFY(!user.entry(entry.menu.c_str(), title)->isEnabled());
                    continue;
                }
                for (const Selection& selection :
                     {Selection{{addresses.node("scale")}}, Selection{.value = addresses.value("w")},
                      Selection{.value = addresses.value("x")}})
                    if (!user.entry(entry.menu.c_str(), title)->isEnabled())
                        user.document().viewState().select(selection);
                user.menu(QString::fromStdString(entry.menu).split(" › ") << title);
                QVERIFY2(!user.outcome().isEmpty(), qPrintable(title));
                user.dialog().reject();
            }
    }
};

QTEST_MAIN(TestEditing)
#include "test_editing.moc"

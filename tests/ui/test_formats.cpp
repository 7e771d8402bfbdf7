#include "core/graph/abilities.h"
#include "core/graph/address.h"
#include "tests/support/driver.h"
#include "tests/support/foreign_models.h"
#include "tests/support/shipped_files.h"
#include "ui/canvas/shading.h"

#include <QTableView>
#include <QTreeWidget>

using namespace netwright;
using namespace netwright::test;

namespace {

void saveAs(Driver& user, const char* name) {
    user.menu({"File", "Save As"});
    user.chooseFile(user.folder / name);
    Driver::waitFor([&] { return !user.document().isModified(); }, "the save");
}

} // namespace

class TestFormats : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void trainingOperatorsAreColouredHiddenAndSelected() {
        Driver user;
        user.open(user.folder.write(
            "main_program", paddleBlock("x 1\nw 1 !\nelementwise_mul X=x Y=w > Out=y\n"
                                        "elementwise_mul_grad X=x Y=w > Y@GRAD=g\nsgd Param=w Grad=g > ParamOut=w")));
        const NodeId gradient = Addresses(user.model()).node("#1");
        user.menu({"View", "Colour By", "Colour by training role"});
        const Shading shading = shadingOf(user.document());
        QCOMPARE(shading.spell(shading.amounts.at(gradient.index)), "bwd");
        user.menu({"View", "Hide Backward and Optimiser Operators"});
        user.settle();
        QVERIFY(user.view().scene().boxOf(gradient) < 0);
        user.menu({"Select", "By Training Role", "Backward Operators"});
        QCOMPARE(user.document().viewState().selection().nodes, std::vector{gradient});
        QVERIFY_CONTAINS(user.entry("Edit", "Rename Node")->toolTip(), "no place for the names of nodes");
    }

    void aWeightFileIsATreeOfTensors() {
        Driver user;
        user.open(user.folder.write("m.safetensors", safetensorsFile("head.bias", {1.5, 2})));
        auto* tree = Driver::find<QTreeWidget>("weightsTree");
        QCOMPARE(tree->topLevelItem(0)->text(0), "head");
        const QRect row = tree->visualItemRect(tree->topLevelItem(0)->child(0));
        QTest::mouseClick(tree->viewport(), Qt::LeftButton, {}, row.center());
        QTest::mouseDClick(tree->viewport(), Qt::LeftButton, {}, row.center());
        QTRY_COMPARE(Driver::find<QTableView>("Elements")->model()->index(0, 0).data().toString(), "1.5");
        QVERIFY(!Driver::find<QTableView>("Elements")->model()->index(0, 0).flags().testFlag(Qt::ItemIsEditable));
        QVERIFY(!user.entry("Prune", "Prune Unused")->isEnabled());
    }

    void aMegEngineModelIsEditedAndSaved() {
        Driver user;
        user.open(
            user.folder.write("m.mge", megEngineFile("mgv2", "Host2DeviceCopy x 2\nElemwise 0 | Elemwise {}\nCopy 1")));
        user.clickNode("#1");
        user.menu({"Prune", "Bypass"});
        user.confirm();
        saveAs(user, "edited");
        QCOMPARE(user.folder.listing(), "edited.mge m.mge");
        QCOMPARE(dump(user.model()), "x → y: y=Copy(x)");
    }

    void aChoiceIsDecidedFromItsForm() {
        Driver user;
        user.open(user.folder.write("space.json", nniSearchSpace()));
        user.clickNode("encode");
        QVERIFY(!user.entry("Replace", "Decide a Choice")->isEnabled());
        user.clickNode("act");
        user.menu({"Replace", "Decide a Choice"});
        user.confirm();
        saveAs(user, "decided");
        QVERIFY(contentOf(user.folder / "decided.json").contains("Tanh"));
        QVERIFY(!contentOf(user.folder / "decided.json").contains("LeakyReLU"));
    }
};

QTEST_MAIN(TestFormats)
#include "test_formats.moc"

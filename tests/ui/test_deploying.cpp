#include "core/base/text.h"
#include "core/graph/address.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/data_files.h"
#include "tests/support/driver.h"
#include "ui/deploy/split_dialog.h"
#include "ui/document/verifier.h"
#include "ui/text.h"

#include <QTableView>
#include <QTreeWidget>

using namespace netwright;
using namespace netwright::test;

namespace {

std::string twoLayers() {
    return text("g (float[4,16] x) => (float[4,16] y) <{}, {}> {{ [first] a = MatMul(x, u)  [act] b = HardSwish(a)  "
                "[last] y = MatMul(b, v) }}",
                someWeight("u", {16, 16}), someWeight("v", {16, 16}));
}

} // namespace

class TestDeploying : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTargetIsFollowedThroughEdits() {
        const Folder folder;
        Driver user;
        user.openText(twoLayers());
        user.menu({"Deploy", "Choose a Target"});
        user.chooseFile(folder.write("npu.txt", "MatMul\nMul\nHardSigmoid\n"));
        auto* status = user.window().findChild<QPushButton*>("fit");
        QTRY_COMPARE(status->text(), "✗ 1 node unsupported");
        QTRY_VERIFY(Driver::find<DetailsView>("Problems")->toPlainText().contains("The target has no HardSwish"));
        user.menu({"Deploy", "Fit to a Target"});
        QVERIFY_CONTAINS(user.outcome(), "Decomposes HardSwish.");
        user.confirm();
        QTRY_COMPARE(status->text(), "✓ fits the target");
        user.press(QKeySequence::Undo);
        QTRY_COMPARE(status->text(), "✗ 1 node unsupported");
    }

    void aSplitIsColouredAndWritten() {
        const Folder folder;
        Driver user;
        user.openText(twoLayers());
        user.menu({"Deploy", "Split into Parts"});
        QTRY_VERIFY(Driver::find<DetailsView>("partList")->toPlainText().contains("It takes 256 bytes in"));
        const UserMarks& marks = *user.document().viewState().previewColours().marks;
        QCOMPARE_NE(marks.at(Addresses(user.model()).node("first")).colour,
                    marks.at(Addresses(user.model()).node("last")).colour);
        Driver::click(Driver::find<QPushButton>("confirm"));
        user.chooseFile(folder.path());
        QTRY_COMPARE(folder.listing(), "part-1.onnx part-2.onnx");
        QVERIFY(!user.document().viewState().previewColours().marks);
    }

    void aQuantisedModelIsVerifiedOnItsFirstSample() {
        Driver user;
        user.openText(twoLayers());
        const std::vector<double> numbers(std::from_range, std::views::iota(0, 128));
        writeFiles(planData(user.folder / "all.npz",
                            {{"x", Datum::of(makeTensor(ElementType::Float32, {2, 4, 16}, numbers))}}));
        user.menu({"Deploy", "Quantise"});
        user.type("Samples", toQt((user.folder / "all.npz").string()));
        QTRY_VERIFY(user.outcome().contains("On 2 samples"));
        user.confirm();
        QTRY_VERIFY(user.document().verifier().current());
        QVERIFY_CONTAINS(toQt(user.document().verifier().current()->verification.reason), "on your inputs");
    }

    void aClickKeepsALayerInFloatAndCodesShowTheirNumbers() {
        Driver user;
        user.openText(twoLayers());
        user.menu({"Deploy", "Quantise"});
        QVERIFY_CONTAINS(user.outcome(), "2 of 2 layers");
        QTRY_COMPARE(Driver::find<QTreeWidget>("layers")->topLevelItemCount(), 2);
        QVERIFY(!user.document().viewState().previewColours().sqnrs.empty());
        user.clickNode("last");
        QVERIFY_CONTAINS(user.outcome(), "Keeps 'last' (MatMul) in float.");
        user.confirm();
        QCOMPARE(typeOf(user.document().version(), "v"), "float32 16×16");

        user.document().messenger().showTensor(Addresses(user.model()).value("u_quantized"));
        const QAbstractItemModel* cells = Driver::find<QTableView>("Elements")->model();
        QTRY_VERIFY(cells->index(0, 0).data().toString().contains(" → "));
    }
};

QTEST_MAIN(TestDeploying)
#include "test_deploying.moc"

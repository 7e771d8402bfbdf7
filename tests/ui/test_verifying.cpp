#include "tests/support/driver.h"
#include "ui/document/verifier.h"
#include "ui/widgets/details_view.h"
#include "ui/widgets/row_view.h"

#include <QDockWidget>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string lookup = R"(g (float[3] x) => (float[1] y, float[3] z) <int64[1] at = {2}> {
    [act] a = Relu(x)  [pick] y = GatherElements(a, at)  [side] z = Neg(a) })";

/// Inference cannot see that the index is out of range.
constexpr const char* failingEdit =
    R"([{"edit": "set_tensor", "value": "at", "data": {"type": "int64", "data": [7]}}])";

QString textOn(const QString& button) {
    return Driver::find<QPushButton>(button)->text();
}

void awaitAnswers(Driver& user) {
    Driver::waitFor([&] { return user.document().verifier().isSettled(); }, "the verification");
}

QString answersInHistory(Driver& user) {
    awaitAnswers(user);
    user.window().dockOf(PanelId::History)->raise();
    const QAbstractItemModel* rows = Driver::find<RowView>("History")->model();
    QStringList answers;
    for (int row = 1; row < rows->rowCount(); ++row)
        answers.append(rows->index(row, 0).data(detailRole).toString());
    return answers.join(", ");
}

} // namespace

class TestVerifying : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachRowOfTheHistoryHasItsAnswer() {
        Driver user;
        user.openText(lookup);
        user.applyRecipe(R"([{"edit": "insert", "after": "a", "op": "Identity"}])");
        awaitAnswers(user);
        QCOMPARE(textOn("verdict"), "✓ same results as the opened file");
        user.applyRecipe(R"([{"edit": "remove_output", "values": ["z"]}])");
        awaitAnswers(user);
        QVERIFY_CONTAINS(textOn("verdict"), "≠ different: The output 'z' is gone");
        user.applyRecipe(R"([{"edit": "replace_node", "node": "act", "op": "local.Plugin"}])");
        QCOMPARE(answersInHistory(user), "✓ same, ≠ different, ? unverified");
        QVERIFY_CONTAINS(textOn("validity"), "unchecked");
    }

    void aFailureSelectsItsNodeAndTheTickIsNotGreen() {
        Driver user;
        user.openText(lookup);
        QCOMPARE(textOn("validity"), "✓ valid");
        user.applyRecipe(failingEdit);
        QCOMPARE(answersInHistory(user), "✗ fails");
        QCOMPARE(user.selected(), "pick");
        QCOMPARE(textOn("validity"), "✗ its run failed");
        Driver::click(Driver::find<QPushButton>("validity"));
        QVERIFY_CONTAINS(Driver::find<DetailsView>("Problems")->toPlainText(), "The result fails at 'pick'");
        user.press(QKeySequence::Undo);
        QTRY_COMPARE(textOn("validity"), "✓ valid");
    }

    void aSaveWaitsForTheAnswerAndAsks() {
        Driver user;
        const Path path = user.folder.save("m.onnx", parse(lookup)->model);
        const std::string before = contentOf(path);
        user.open(path);
        user.applyRecipe(failingEdit);
        user.press(QKeySequence::Save);
        QVERIFY_CONTAINS(user.answer("Cancel"), "The result fails at 'pick'");
        QVERIFY(contentOf(path) == before);
        user.press(QKeySequence::Save);
        user.answer("Save Anyway");
        QTRY_VERIFY(contentOf(path) != before);
    }

    void aFailureThatWasMendedDoesNotAsk() {
        Driver user;
        user.open(user.folder.save("m.onnx", parse(lookup)->model));
        user.applyRecipe(failingEdit);
        user.applyRecipe(replaced(failingEdit, "[7]", "[-1]"));
        user.press(QKeySequence::Save);
        Driver::waitFor([&] { return !user.document().isModified(); }, "the save");
        QCOMPARE(answersInHistory(user), "✗ fails, ✓ same");
    }

    void aWrongResultStaysInSight() {
        Driver user;
        user.open(user.folder.save("m.onnx", parse(lookup)->model));
        // No edit is known to break its promise, so one is made to look as if it had.
        user.document().push(
            {"Prune",
             {"prune"},
             afterSteps(user.document().version(), "{'edit': 'replace_node', 'node': 'act', 'op': 'Abs'}")});
        user.applyRecipe(R"([{"edit": "insert", "after": "a", "op": "Identity"}])");
        QCOMPARE(answersInHistory(user), "✗ wrong result, ≠ different");
        user.press(QKeySequence::Save);
        QVERIFY_CONTAINS(user.answer("Cancel"), "should have stayed the same at step 1");
    }

    void deleteTakesASelectedOutputOff() {
        Driver user;
        user.openText(lookup);
        user.clickEdge("z");
        user.press(QKeySequence::Delete);
        user.confirm();
        QCOMPARE(user.model().graph(user.model().root).outputs.size(), 1);
    }

    void theTickTellsErrorsFromWarnings() {
        Driver user;
        user.openText("g (float[3,4] x) => (float[2,5] y) <int64[2] s = {2, 5}> { y = Reshape(x, s) }");
        QCOMPARE(textOn("validity"), "✗ 1 error");
        user.openText("g (float[2] x) => (float[2] y) { y = Neg(a)  a = Relu(x) }");
        QCOMPARE(textOn("validity"), "! 1 warning");
    }
};

QTEST_MAIN(TestVerifying)
#include "test_verifying.moc"

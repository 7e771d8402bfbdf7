// Models on their way out of the window: as a web page, as Python, and back to a Python program.

#include "tests/support/driver.h"
#include "ui/text.h"

#include <QClipboard>
#include <QFileInfo>
#include <QProcess>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain = "g (float[2] x) => (float[2] y) <float[2] w = {1234.5, 2}> { [first] a = Mul(x, w)  [second] "
                          "b = Neg(a)  [third] y = Abs(b) }";

void bypass(Driver& user, std::string_view node) {
    user.clickNode(node);
    user.menu({"Prune", "Bypass"});
    user.confirm();
}

/// Lends the chain to the window, as netwright.show does.
Loan lendTo(Driver& user, const Folder& folder, os::Lock* waiting) {
    Loan loan(folder.path());
    loan.lend({"lent.onnx", History("Opened", parse(chain))}, waiting, {});
    user.workspace().openLent(loan, loan.takeUp({}));
    user.settle();
    return loan;
}

} // namespace

class TestSharing : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aWebPageHasTheEditsAndNotesButNoWeights() {
        Driver user;
        user.openText(chain);
        bypass(user, "second");
        user.document().marks().set(std::array{user.model().allNodes().front()}, &UserMark::note, "Look here");
        for (const bool withWeights : {false, true}) {
            const Path file = user.folder / (withWeights ? "with.html" : "without.html");
            user.menu(
                {"File", "Export a Web Page", withWeights ? "Web Page With Weights" : "Web Page Without Weights"});
            user.chooseFile(file);
            QTRY_VERIFY(std::filesystem::exists(file));
            const std::string page = contentOf(file);
            QVERIFY(page.contains("Look here") && page.contains(">Abs<") && !page.contains(">Neg<"));
            QCOMPARE(page.contains("1234.5"), withWeights);
        }
    }

    void theHistoryAsPythonMakesTheSameModel() {
        const QString package = QCoreApplication::applicationDirPath() + "/../python";
        if (!QFileInfo::exists(package) || qEnvironmentVariableIsEmpty("NETWRIGHT_PYTHON"))
            QSKIP("This needs the Python package, and the Python that ./dev test names.");
        Driver user;
        user.openText(chain);
        user.clickNode("first");
        user.menu({"Edit", "Copy Nodes"});
        QTRY_VERIFY(user.entry("Edit", "Paste Nodes")->isEnabled());
        user.menu({"Edit", "Paste Nodes"});
        QTRY_COMPARE(user.document().history().position(), 1);
        user.applyRecipe(R"([{"edit": "rename", "node": "third", "to": "\u0022\u0029; import os \u0023\n\u005c \u00e9"},
            {"edit": "rewrite", "within": [], "match": [{"op": "Abs", "inputs": ["p"], "outputs": ["q"]}],
             "with": [{"op": "Relu", "inputs": ["p"], "outputs": ["q"]}]},
            {"edit": "set_shape", "value": "y", "shape": [5]}, {"edit": "set_shape", "value": "y", "shape": [2]},
            {"edit": "replace_nodes", "nodes": "second", "with_constants": true, "with": [{"op": "Min", "inputs": ["a", 0.1], "outputs": ["b"]}]}])");
        QTRY_COMPARE(user.document().history().position(), 6);
        QGuiApplication::clipboard()->clear();
        user.menu({"File", "Copy History as Python"});
        QTRY_VERIFY(!QGuiApplication::clipboard()->text().isEmpty());

        QProcess python;
        python.setWorkingDirectory(package);
        python.start(qEnvironmentVariable("NETWRIGHT_PYTHON"),
                     {"-B", "-c",
                      QGuiApplication::clipboard()->text() + "import sys; sys.stdout.buffer.write(model.to_bytes())"});
        QVERIFY(python.waitForFinished(120'000));
        QCOMPARE(python.readAllStandardError(), "");
        QCOMPARE(python.readAllStandardOutput().toStdString(), bytesOf(user.model()));
    }

    void aLentModelGoesBackWithItsEdits_data() {
        QTest::addColumn<bool>("byButton");
        QTest::newRow("by the button") << true;
        QTest::newRow("by quitting") << false;
    }

    void aLentModelGoesBackWithItsEdits() {
        QFETCH(bool, byButton);
        Driver user;
        const Folder folder;
        os::Lock waiting;
        const Loan loan = lendTo(user, folder, &waiting);
        QVERIFY(loan.isTakenUp() && !loan.isReturned());
        bypass(user, "second");
        if (byButton)
            Driver::click(Driver::find<QPushButton>("returnToPython"));
        else
            user.menu({"File", "Quit"});
        QTRY_VERIFY_WITH_TIMEOUT(!user.window().isVisible(), 60'000);
        QCOMPARE(dump(loan.collect({}).current()->model), "x → y: a=Mul(x,w) y=Abs(a) | w");
    }

    void editsThatNobodyWaitsForAreAskedAbout() {
        Driver user;
        const Folder folder;
        std::optional<os::Lock> waiting(std::in_place);
        const Loan loan = lendTo(user, folder, &*waiting);
        bypass(user, "second");
        waiting.reset();
        user.menu({"File", "Close"});
        QVERIFY_CONTAINS(user.answer("Cancel"), "Save the changes to lent.onnx");
        QVERIFY(!loan.isReturned() && user.workspace().count() == 1);
    }
};

QTEST_MAIN(TestSharing)
#include "test_sharing.moc"

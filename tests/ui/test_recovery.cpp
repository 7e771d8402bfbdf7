#include "core/formats/open.h"
#include "tests/support/driver.h"
#include "ui/settings.h"
#include "ui/text.h"

#include <QDir>
#include <QLabel>

#include <fstream>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain =
    "g (float[2] x) => (float[2] y) { [first] a = Relu(x)  [second] b = Neg(a)  [third] y = Abs(b) }";

void bypass(Driver& user, const char* node) {
    user.clickNode(node);
    user.menu({"Graph", "Bypass"});
    user.confirm();
}

void awaitJournal(Driver& user) {
    Driver::waitFor([&] { return user.workspace().page() && user.workspace().page()->recorder().isUpToDate(); },
                    "the journal");
}

void crash(Driver& user) {
    awaitJournal(user);
    user.restart();
}

qsizetype countJournals() {
    return QDir(settings::recoveryFolder()).entryList(QDir::Dirs | QDir::NoDotAndDotDot).size();
}

Path openChain(Driver& user) {
    Path path = user.folder.save("модель 模型.onnx", parse(chain)->model);
    user.open(path);
    return path;
}

} // namespace

class TestRecovery : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void editsComeBackWithTheirHistory() {
        Driver user;
        const Path path = openChain(user);
        bypass(user, "first");
        user.press(QKeySequence::Save);
        Driver::waitFor([&] { return !user.document().isModified(); }, "the save");
        bypass(user, "second");
        awaitJournal(user);
        QVERIFY2(!user.workspace().offerRecovery(), "The journal of an open tab is not abandoned.");

        for (int crashes = 0; crashes < 2; ++crashes) {
            crash(user);
            user.menu({"File", "Recover Edits"});
            QVERIFY_CONTAINS(user.answer("Recover"), "модель 模型.onnx: 2 edits");
            user.settle();
            QCOMPARE(dump(user.model()), "x → y: y=Abs(x)");
            QCOMPARE(toPath(user.document().path()), path);
            QVERIFY(user.document().isModified());
        }
        user.press(QKeySequence::Undo);
        QVERIFY(!user.document().isModified());
        user.press(QKeySequence::Undo);
        QCOMPARE(dump(user.model()), dump(parse(chain)->model));

        user.menu({"File", "Close"});
        user.answer("Don't Save");
        QTRY_COMPARE(countJournals(), 0);
    }

    void laterKeepsThemAndDiscardDoesNot() {
        Driver user;
        openChain(user);
        bypass(user, "first");
        for (const char* choice : {"Later", "Discard"}) {
            user.workspace().page() ? crash(user) : user.restart();
            QVERIFY(user.workspace().offerRecovery());
            user.answer(choice);
        }
        QTRY_COMPARE(countJournals(), 0);
    }

    void savedEditsLeaveNothingToRecover() {
        Driver user;
        openChain(user);
        bypass(user, "first");
        user.press(QKeySequence::Save);
        Driver::waitFor([&] { return !user.document().isModified(); }, "the save");
        crash(user);
        QVERIFY(!user.workspace().offerRecovery());
        QCOMPARE(countJournals(), 0);
    }

    void aChangedFileIsReloadedWithTheEdits() {
        Driver user;
        const Path path = openChain(user);
        bypass(user, "first");
        user.folder.save(path.filename().string(), parse(replaced(chain, "Abs", "Sigmoid"))->model);
        QVERIFY_CONTAINS(Driver::find<QLabel>("noticeText")->text(), "has changed on disk");
        user.press(QKeySequence::Save);
        QVERIFY_CONTAINS(user.answer("Cancel"), "Another program has changed");

        Driver::click(Driver::find<QPushButton>("replay"));
        QTRY_COMPARE(dump(user.model()), "x → y: b=Neg(x) y=Sigmoid(b)");
        QCOMPARE(user.workspace().count(), 1);
        QVERIFY(user.document().isModified());
    }

    void editsThatNoLongerFitKeepTheirTab() {
        Driver user;
        const Path path = openChain(user);
        bypass(user, "first");
        user.folder.save(path.filename().string(), parse(replaced(chain, "first", "renamed"))->model);
        Driver::click(Driver::find<QPushButton>("replay"));
        QVERIFY_CONTAINS(user.answer("OK"), "Edit 1 of 1");
        QCOMPARE(user.workspace().count(), 2);
    }

    void weightsAreNotSavedFromAFileThatWasRewritten() {
        Driver user;
        const auto withWeights = [](const char* number) {
            return bytesOf(parse(text("g (float[600] x) => (float[600] y) <float[600] w = {{{}}}> {{ [first] a = "
                                      "Relu(x)  y = Add(a, w) }}",
                                      joined(std::vector<std::string>(600, number), ",")))
                               ->model);
        };
        user.open(user.folder.write("m.onnx", withWeights("1")));
        bypass(user, "first");
        // In place, as exporters do it.
        std::ofstream(user.folder / "m.onnx", std::ios::binary) << withWeights("2");
        user.press(QKeySequence::Save);
        user.answer("Replace Them");
        QVERIFY_CONTAINS(user.answer("OK"), "its weights can no longer be read");
        QCOMPARE(contentOf(user.folder / "m.onnx"), withWeights("2"));
        QVERIFY(user.document().isModified());

        Driver::click(Driver::find<QPushButton>("replay"));
        QTRY_VERIFY(areCurrent(user.document().files()));
        user.press(QKeySequence::Save);
        QTRY_VERIFY(!user.document().isModified());
        QCOMPARE(dump(openModel(user.folder / "m.onnx")), dump(user.model()));
    }
};

QTEST_MAIN(TestRecovery)
#include "test_recovery.moc"
